"""The project as a whole: its layers, its stored formats, its wheel and its manual."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from importlib.util import resolve_name

import numpy as np
import pytest
from examples import PAGES, ROOT, blocks, commands, write_inputs
from helpers import COMMAND, OLD_PHOTOS, OLD_SKETCHES, PHOTOS, SKETCHES
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from typer.main import get_command

import facesketch as fs
from facesketch import archive
from facesketch.cli import build_app

PACKAGE = ROOT / "src/facesketch"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# The one place in the package that may import each extra's libraries.
EXTRAS = {
    "train": PACKAGE / "fine_tuning",
    "cluster": PACKAGE / "execution/cluster.py",
    "sklearn": PACKAGE / "recognition/classifiers.py",
}


def imports(file):
    """The full name of everything that a file imports, by any form of `import`."""
    package = ".".join(file.relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_a_package_imports_only_from_those_listed_above_it_in_the_manual():
    layout = (ROOT / "docs/development.md").read_text("utf-8").split("## Layout")[1].split("##")[0]
    layers = re.findall(r"^\| `(\w+)` \|", layout, re.MULTILINE)
    assert sorted(layers) == sorted(file.parent.name for file in PACKAGE.glob("*/__init__.py"))
    # Every package may use the top-level modules, so those may use no package.
    forbidden = dict.fromkeys(PACKAGE.glob("[!_]*.py"), layers)
    for rank, layer in enumerate(layers):
        forbidden |= dict.fromkeys((PACKAGE / layer).rglob("*.py"), layers[rank + 1 :])
    for file, lower in forbidden.items():
        for name in imports(file):
            # `from facesketch import Gallery` reaches the package that defines Gallery.
            module = getattr(
                getattr(fs, name.removeprefix("facesketch."), None), "__module__", name
            )
            assert not any(f"{module}.".startswith(f"facesketch.{one}.") for one in lower), file


def test_every_library_that_the_package_imports_is_declared():
    def names(requirements):
        return {canonicalize_name(Requirement(line).name) for line in requirements}

    providers = packages_distributions()
    for file in PACKAGE.rglob("*.py"):
        declared = names([PROJECT["name"], *PROJECT["dependencies"]])
        for extra, place in EXTRAS.items():
            if file.is_relative_to(place):
                declared |= names(PROJECT["optional-dependencies"][extra])
        for module in {name.split(".")[0] for name in imports(file)} - sys.stdlib_module_names:
            assert names(providers.get(module, [module])) & declared, f"{file}: {module}"


@pytest.mark.parametrize("version", range(1, archive.VERSIONS["style"] + 1))
def test_styles_of_every_version_open(version):
    style = fs.Style.load(ROOT / f"tests/fixtures/v{version}.style")
    assert style.names == ["01", "02"] and style.scans[0]
    photos, sketches = (
        np.array([style.matcher().embed(fs.align(files[n]), drawn) for n in (1, 2)])
        for files, drawn in ((OLD_PHOTOS, False), (OLD_SKETCHES, True))
    )
    # The stored matcher knows each sketch's own photo, and tells it from the other.
    assert ((sketches @ photos.T) > 0.9).tolist() == [[True, False], [False, True]]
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
    assert not any("torch" in name for name in PROJECT["dependencies"])


def test_a_run_leaves_no_telemetry_in_the_home_folder(tmp_path):
    dropped = ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI")
    environment = {k: v for k, v in os.environ.items() if k not in dropped}
    (home := tmp_path / "home").mkdir()
    command = [*COMMAND, "align", PHOTOS[0], "-o", tmp_path]
    subprocess.run(command, env=environment | {"HOME": str(home)}, check=True)
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:sh|python)")], ids=lambda p: p.name
)
def test_the_manuals_examples_run(page, cli, tiny, tmp_path):
    """Blocks marked sh or python are run. Those marked console need more than a test has."""
    write_inputs(tmp_path)
    shutil.copytree(tiny, "data")
    for arguments, status in commands(page):
        ran = cli(*arguments)
        assert ran.status == status, f"{arguments}\n{ran.err}"
    exec("\n".join(blocks(page, "python")), {})


def test_the_manual_names_every_command_and_option():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    named = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", manual))  # so that --top is not --to
    for name, command in get_command(build_app()).commands.items():
        options = [one.opts for one in command.params if one.opts[0].startswith("-")]
        assert re.search(rf"(facesketch |`){name}[ `\n]", manual), name
        assert [names for names in options if named.isdisjoint(names)] == [], name


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_manuals_links_hold_and_the_readme_lists_every_page():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"
    readme = PAGES[0].read_text("utf-8")
    paths = [page.relative_to(ROOT).as_posix() for page in PAGES[1:]]
    assert [path for path in paths if f"({path})" not in readme] == []
