"""The manual's examples and the files that they use, for the tests and the manual's pictures."""

import re
import shlex
import shutil
from pathlib import Path

from helpers import PHOTOS, SKETCHES, group_photo
from PIL import Image

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_FOLDERS = {
    "photos": PHOTOS[:12],
    "sketches": SKETCHES[:12],
    "booking": PHOTOS[:6],
    "week-15": PHOTOS[6:8],
    "orders": PHOTOS[13:15],
}
_FILES = {"selfie.jpg": PHOTOS[12], "suspect.png": SKETCHES[0], "second.png": SKETCHES[0]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    """The arguments of each line in the page's sh blocks, and the exit status that it promises."""
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "facesketch", line
        yield arguments, 1 if line.endswith("# exits with status 1") else 0


def write_inputs(folder):
    """The starter faces under the examples' names, and each block that is marked `csv NAME`."""
    for name, files in _FOLDERS.items():
        (folder / name).mkdir()
        for file in files:
            shutil.copy(file, folder / name)
    for name, file in _FILES.items():
        Image.open(file).save(folder / name, quality=95)
    group_photo().save(folder / "friends.jpg", quality=95)
    for page in PAGES:
        for name, table in blocks(page, r"csv (\S+)"):
            (folder / name).write_text(table, "utf-8")
