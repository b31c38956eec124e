"""Getting the CUHK pairs, from the authors' site or from zips that a user has."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import platformdirs

from facesketch.errors import DataError, ImageError
from facesketch.evaluation.datasets import SIZES, SPLITS
from facesketch.execution.progress import track
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.faces.pairing import pair_files
from facesketch.files import write_whole
from facesketch.inputs.images import Encoded, read_image
from facesketch.inputs.listing import SUFFIXES

SITE = "http://mmlab.ie.cuhk.edu.hk/archive/sketchdatabase/CUHK/"
ZIPS = {
    (split, kind): f"{word}_{count}/Cropped_Images/CUHK_{word}_cropped_{kind}.zip"
    for split, word, count in zip(SPLITS, ("training", "testing"), SIZES["cuhk"], strict=True)
    for kind in ("photos", "sketches")
}
_LARGEST_MEMBER = 2_000_000  # bytes; a 200×250 picture is far smaller


def default_folder() -> Path:
    return platformdirs.user_data_path("facesketch") / "data"


def get_cuhk(folder: Path, zips: Sequence[Path] = (), site: str = SITE) -> Path:
    """Put the pairs under `folder`, once all have been checked. `zips` are files or folders.

    The authors publish no checksums, so the check is of the count, the names, and each picture.
    """
    given = {
        file.name.casefold(): file
        for path in zips
        for file in (path.iterdir() if path.is_dir() else [path])
    }
    parts = {}
    for (split, kind), address in track(ZIPS.items(), "Getting the CUHK pairs", len(ZIPS)):
        name = PurePosixPath(address).name
        if zips and name.casefold() not in given:
            raise DataError(f"{name} is not among the zips given; all four are needed")
        file = given[name.casefold()] if zips else _download(site, address, folder / "downloads")
        try:
            parts[split, kind] = _pictures(file, SIZES["cuhk"][SPLITS.index(split)])
        except DataError:
            if not zips:
                file.unlink()  # or the next run would take it for a finished download
            raise
    for split in SPLITS:
        pairing = pair_files(
            [*map(Path, parts[split, "photos"])], [*map(Path, parts[split, "sketches"])]
        )
        if pairing.problems:
            raise DataError(f"the {split} zips don't match: {'; '.join(pairing.problems[:4])}")
    for (split, kind), pictures in parts.items():
        for name, content in pictures.items():
            write_whole(folder / "cufs" / "cuhk" / split / kind / name, content)
    return folder / "cufs" / "cuhk"


def _download(site: str, address: str, folder: Path) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    url = f"{site.rstrip('/')}/{address}"
    try:
        return Path(pooch.retrieve(url, None, PurePosixPath(address).name, folder))
    except (OSError, ValueError) as error:
        raise DataError(
            f"could not download {url} ({error}); if you have the four zips, name them instead"
        ) from error


def _pictures(file: Path, expected: int) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(file) as packed:
            # Only the last part of a name is used, so no member can land outside the folder.
            members = {
                PurePosixPath(m.filename.replace("\\", "/")).name: m for m in packed.infolist()
            }
            members = {
                name: member
                for name, member in members.items()
                if Path(name).suffix.lower() in SUFFIXES and name[0] != "." and ":" not in name
            }
            if len(members) != expected:
                raise DataError(f"it has {len(members)} pictures, not {expected}", file)
            if any(member.file_size > _LARGEST_MEMBER for member in members.values()):
                raise DataError("its pictures are too large to be the cropped ones", file)
            pictures = {name: packed.read(member) for name, member in members.items()}
        for name, content in pictures.items():
            if read_image(Encoded(name, content)).shape[:2] != (HEIGHT, WIDTH):
                raise DataError(f"{name} is not {WIDTH}×{HEIGHT}", file)
    except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError, ImageError) as error:
        raise DataError(f"damaged, or not a zip ({error})", file) from error
    return pictures
