"""The project as a whole: its layers, its stored formats, its wheel and its manual."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, OLD_PHOTOS, PHOTOS, SKETCHES
from PIL import Image
from typer.main import get_command

import facesketch as fs
from facesketch import archive
from facesketch.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAYERS = (
    "assets execution inputs faces synthesis portrait recognition style fine_tuning gallery cases "
    "evaluation web cli"
)


def test_a_package_imports_only_from_those_above_it():
    order = LAYERS.split()
    for rank, package in enumerate(order):
        for file in (ROOT / "src/facesketch" / package).rglob("*.py"):
            imports = (
                n.module
                for n in ast.walk(ast.parse(file.read_bytes()))
                if isinstance(n, ast.ImportFrom)
            )
            assert not {
                name.split(".")[1] for name in imports if name.startswith("facesketch.")
            } & set(order[rank + 1 :]), file


@pytest.mark.parametrize("version", range(1, archive.VERSIONS["style"] + 1))
def test_styles_of_every_version_open(version):
    style = fs.Style.load(ROOT / f"tests/fixtures/v{version}.style")
    assert style.names == ["01", "02"] and style.scans[0]
    assert np.linalg.norm(style.matcher().embed(fs.align(SKETCHES[5]), True)) == pytest.approx(1)
    assert (
        fs.compare(style.sketch(OLD_PHOTOS[1], method="mwf", aligned=True), style.sketches[0])[
            "ssim"
        ]
        > 0.9
    )
    assert (
        style.sketch(PHOTOS[5], size=400).size == (400, 500)
        and style.photo(SKETCHES[5]).mode == "RGB"
    )


def test_the_wheel_is_small_and_runs_with_nowhere_to_cache(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert sum(member.file_size for member in wheel.infolist()) < 35e6
        wheel.extractall(tmp_path / "site")
    # A file where each cache folder would go stops root too, which a file mode would not.
    for package in (tmp_path / "site").rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {
        k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    }
    environment |= {"PYTHONPATH": str(tmp_path / "site"), "HOME": str(tmp_path / "home")}
    command = [*COMMAND, "demo"]
    ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0 and (tmp_path / "demo/demo.png").exists(), ran.stderr
    assert sys.platform != "linux" or "No cache folder is writable" in ran.stderr
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert not any("torch" in name for name in needed)


def test_a_run_leaves_no_telemetry_in_the_home_folder(tmp_path):
    dropped = ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI")
    environment = {k: v for k, v in os.environ.items() if k not in dropped}
    (home := tmp_path / "home").mkdir()
    command = [*COMMAND, "align", PHOTOS[0], "-o", tmp_path]
    subprocess.run(command, env=environment | {"HOME": str(home)}, check=True)
    assert not list(home.iterdir())


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:sh|python)")], ids=lambda p: p.name
)
def test_the_manuals_examples_run(page, cli, pairs, booking, tiny):
    """Blocks marked sh or python are run. Those marked console need more than a test has."""
    for folder in pairs:
        shutil.copytree(folder, folder.name)
    shutil.copytree(tiny, "data")
    for name, source in (
        ("selfie.jpg", PHOTOS[20]),
        ("suspect.png", SKETCHES[0]),
        ("second.png", SKETCHES[0]),
    ):
        Image.open(source).save(name)
    for block in blocks(page, "csv"):
        Path("people.csv").write_text(block, "utf-8")
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        ran = cli(*arguments)
        assert (program, ran.status) == ("facesketch", 0), f"{line}\n{ran.err}"
    exec("\n".join(blocks(page, "python")), {})


def test_the_manual_names_every_command_and_option_and_its_links_hold():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    for name, command in get_command(app).commands.items():
        options = [one.opts for one in command.params if one.opts[0].startswith("-")]
        assert f"facesketch {name}" in manual or f"`{name}`" in manual
        assert [names for names in options if not any(n in manual for n in names)] == []
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
