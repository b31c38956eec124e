import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from clerk import open_gallery
from helpers import PHOTOS, SKETCHES, framed
from PIL import Image

import facesketch as fs
from facesketch.cli import main


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACESKETCH_TRACEBACK", "1")

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Ran(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("FACESKETCH_DATA"):
        pytest.skip("set FACESKETCH_DATA to run the tests on real faces")
    return Path(os.environ["FACESKETCH_DATA"])


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    """Two folders of twelve starter pairs. The other twenty faces are strangers to them."""
    root = tmp_path_factory.mktemp("pairs")
    for kind, files in (("photos", PHOTOS), ("sketches", SKETCHES)):
        (root / kind).mkdir()
        for file in files[:12]:
            shutil.copy(file, root / kind)
    return root / "photos", root / "sketches"


@pytest.fixture(scope="session")
def style(pairs):
    return fs.Style.train(*pairs)


@pytest.fixture(scope="session")
def style_file(style, tmp_path_factory):
    path = tmp_path_factory.mktemp("style") / "twelve.style"
    style.save(path)
    return path


@pytest.fixture
def booking(tmp_path):
    """A folder of six photos, 01.jpg to 06.jpg."""
    (tmp_path / "booking").mkdir()
    for file in PHOTOS[:6]:
        shutil.copy(file, tmp_path / "booking")
    return tmp_path / "booking"


@pytest.fixture
def gallery(tmp_path):
    with fs.Gallery(tmp_path / "gallery") as opened:
        yield opened


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Starter faces, laid out as CUHK."""
    root = tmp_path_factory.mktemp("data")
    for split, faces in (("train", slice(14)), ("test", slice(14, 26))):
        for kind, files in (("photos", PHOTOS), ("sketches", SKETCHES)):
            (folder := root / "cufs/cuhk" / split / kind).mkdir(parents=True)
            for file in files[faces]:
                Image.fromarray(framed(file)).save(folder / f"{file.stem}.png")
    return root


@pytest.fixture
def records(tmp_path):
    """A gallery whose matcher tells the starter faces apart for certain."""
    with open_gallery(tmp_path / "records") as opened:
        yield opened
        assert opened.check() == []
