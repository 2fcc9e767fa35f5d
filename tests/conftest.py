import shutil

import pytest
from hand import GENERATED, WRITTEN, write_samples

import glyphforge
from glyphforge.workspace import Workspace


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """An output folder with one small style, trained and built. Tests must not change it."""
    folder = tmp_path_factory.mktemp("trained")
    options = {"output_dir": folder / "outputs", "device": "cpu"}
    glyphforge.train(write_samples(folder / "hand", WRITTEN), steps=2, **options)
    glyphforge.generate(text=GENERATED + "，。A", **options)
    return folder / "outputs"


@pytest.fixture
def style(trained, tmp_path, monkeypatch):
    """A copy of that style, as the only one in ./outputs."""
    shutil.copytree(trained, tmp_path / "outputs")
    monkeypatch.chdir(tmp_path)
    return Workspace.named(tmp_path / "outputs", "hand")
