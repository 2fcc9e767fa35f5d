"""The user's decisions about samples and glyphs. They live in `choices.json` and `edits/`, and outlive every rerun."""

from dataclasses import asdict, dataclass, field
from typing import Annotated

from pydantic import StringConstraints, TypeAdapter, ValidationError

from glyphforge import storage
from glyphforge.errors import GlyphforgeError
from glyphforge.workspace import FORMAT, Workspace, read_manifest

FILE = "choices.json"
Character = Annotated[str, StringConstraints(min_length=1, max_length=1)]


@dataclass
class Choices:
    """Samples are known by their file's name in `samples/`."""

    labels: dict[str, Character] = field(default_factory=dict)  # sample -> the character that it really is
    samples: dict[str, bool] = field(default_factory=dict)  # sample -> kept despite the check, or excluded
    preferred: dict[Character, str] = field(default_factory=dict)  # character -> its default sample

    @classmethod
    def read(cls, workspace: Workspace) -> "Choices":
        try:
            return TypeAdapter(cls).validate_python(read_manifest(workspace.root, FILE))
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise GlyphforgeError(f"{workspace.root / FILE}: {place}: {problem['msg']}. Mend that entry.") from error

    def write(self, workspace: Workspace) -> None:
        storage.write_json(workspace.root / FILE, {"format": FORMAT, **asdict(self)})
