"""What a stage has to say when it is done."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Report:
    facts: dict[str, Any] = field(default_factory=dict)  # what --json prints
    summary: list[str] = field(default_factory=list)  # plain sentences for people
    files: list[Path] = field(default_factory=list)  # what was made for the user, printed last
    gate_failed: bool = False  # --strict

    def __add__(self, later: "Report") -> "Report":
        return Report(
            self.facts | later.facts,
            self.summary + [line for line in later.summary if line.startswith(" ") or line not in self.summary],
            self.files + later.files,
            self.gate_failed or later.gate_failed,
        )

    def __getitem__(self, fact: str) -> Any:
        return self.facts[fact]


def listed(chars: list[str] | str, most: int = 30) -> str:
    """Characters for a summary line, cut short when there are many."""
    return "".join(chars[:most]) + ("…" if len(chars) > most else "")
