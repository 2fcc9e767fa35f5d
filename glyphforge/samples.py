"""The prepared samples, with the check's verdicts and the user's choices applied."""

from dataclasses import dataclass
from pathlib import Path

from glyphforge import storage
from glyphforge.choices import Choices
from glyphforge.glyph import character_of
from glyphforge.workspace import Workspace, read_manifest

VERDICTS = "samples.json"
WRONG, BLOTTED, VARIANT = "looks like another character", "is blotted", "has other strokes than the source font's"


@dataclass(frozen=True)
class Sample:
    path: Path
    char: str
    digest: str
    from_font: bool  # its own outline is in a font that the workspace keeps
    doubt: float  # the check's score; 0 until it has run
    remark: str  # what the check finds amiss, if anything
    kept: bool | None  # the user's word, which beats the check's

    @property
    def key(self) -> str:
        """What a verdict holds for: this picture as this character."""
        return self.char + self.digest

    @property
    def problem(self) -> str:
        """Why the check rejects it. A variant form is only remarked on."""
        return "" if self.remark == VARIANT else self.remark

    @property
    def teaches(self) -> bool:
        return not self.problem if self.kept is None else self.kept

    @property
    def reaches_font(self) -> bool:
        """A font's own glyph is its designer's decision, however unusual."""
        return self.teaches or (self.from_font and self.kept is None)


def read_samples(workspace: Workspace) -> list[Sample]:
    """The folder is the truth, so a sample can be deleted or touched up there."""
    records = read_manifest(workspace.samples).get("samples", {})
    verdicts = read_manifest(workspace.checks, VERDICTS).get("verdicts", {})
    choices, samples = Choices.read(workspace), []
    for path in sorted(workspace.samples.glob("u*.png"), key=lambda path: path.stem):
        if filed_as := character_of(path.name):
            char, digest = choices.labels.get(path.name, filed_as), storage.digest(path.read_bytes())
            record = records.get(path.name, {})
            from_font = "font" in record and record["digest"] == digest and char == filed_as
            doubt, remark = verdicts.get(char + digest, (0.0, ""))
            samples.append(Sample(path, char, digest, from_font, doubt, remark, choices.samples.get(path.name)))
    return samples
