"""Write a recipe to start from."""

import json
from dataclasses import fields
from pathlib import Path

from glyphforge import storage
from glyphforge.config import Settings
from glyphforge.errors import UsageError
from glyphforge.report import Report

SET = {"samples": ["samples"], "charset": ["gb2312"]}
EXAMPLES = {
    "name": "my-hand",
    "text": "",
    "family": "My Hand",
    "family_zh": "我的字体",
    "designer": "",
    "format": ["ttf", "woff2"],
    "weight": ["regular", "bold"],
    "method": "diffusion",
    "steps": 600,
    "source": "source.ttf",
    "companion": "latin.ttf",
    "seed": 0,
    "strict": True,
    "max_flagged": 20,
}


def write(path: Path) -> Report:
    if path.exists():
        raise UsageError(f"{path} is already there. Edit it, or move it away first.")
    helps = {field.name: field.metadata["help"] for field in fields(Settings)}
    lines = ["# `glyphforge run` builds this font. Any flag can be a key here, and a flag beats its key."]
    for key, value in (SET | EXAMPLES).items():
        lines += ["", f"# {helps[key]}", f"{'' if key in SET else '# '}{key} = {json.dumps(value, ensure_ascii=False)}"]
    storage.write_bytes(path, "\n".join([*lines, ""]).encode())
    return Report({"recipe": path}, ["Put your samples in ./samples, then run `glyphforge run`."], [path])
