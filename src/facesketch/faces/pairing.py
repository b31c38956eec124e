"""Pairing each photo with its sketch, by their names or by a table, and never by their order."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from facesketch.errors import PairingError
from facesketch.files import PathLike
from facesketch.inputs.images import Encoded
from facesketch.inputs.listing import PassedOver, fold, list_files
from facesketch.inputs.tables import read_table


@dataclass
class Pairing:
    """Two folders' files, paired.

    pairs: each photo with its sketch.
    problems: why each other picture has no partner.
    passed_over: the files that are not pictures.
    """

    pairs: list[tuple[Path, Path]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)


class _Branch:
    """The files that share one name and their nearest `depth` folders: a node of a suffix tree."""

    __slots__ = ("_above", "depth", "files")

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.files: list[Path] = []
        self._above: dict[str, _Branch] | None = None

    def within(self, folder: str) -> _Branch | None:
        """The files whose next folder up is `folder`. They are grouped on first use."""
        if self._above is None:
            self._above = defaultdict(lambda: _Branch(self.depth + 1))
            for file in self.files:
                # The working folder is looked up only when the path's own folders run out.
                parts = (file if len(file.parts) > self.depth + 1 else file.absolute()).parts
                if len(parts) > self.depth + 1:
                    self._above[fold(parts[-2 - self.depth])].files.append(file)
        return self._above.get(folder)


class FileFinder:
    """Finds files by the end of their path as a table gives it, with or without the extension.

    A search takes no longer when every file has the same name, as in `<id>/front.jpg`.
    """

    def __init__(self, files: Sequence[Path]) -> None:
        self._by_name: dict[str, _Branch] = defaultdict(lambda: _Branch(0))
        self._by_stem: dict[str, _Branch] = defaultdict(lambda: _Branch(0))
        for file in files:
            self._by_name[fold(file.name)].files.append(file)
            self._by_stem[fold(file.stem)].files.append(file)

    def __call__(self, written: str) -> list[Path]:
        """The files that share the longest ending with `written`, where one path ends the other."""
        path = PurePosixPath(fold(written))
        branch = self._by_name.get(path.name) or self._by_stem.get(path.name)
        # A full path from another machine can only be matched by its end.
        elsewhere = path.is_absolute() or ":" in written
        for folder in reversed(path.parts[:-1]):
            if branch and folder not in ("/", ".."):
                closer = branch.within(folder)
                if elsewhere and not closer:
                    break
                branch = closer
        return branch.files if branch else []


def _cuhk_key(path: Path) -> str:
    """CUHK publishes the sketch of f-005-01 as F2-005-01-sz1."""
    return re.sub(r"^([fm])2-", r"\1-", fold(path.stem).removesuffix("-sz1"))


def pair_files(
    photos: Sequence[Path], sketches: Sequence[Path], roots: tuple[Path, Path] = (Path(), Path())
) -> Pairing:
    """Pair by equal paths below `roots`, then by equal stems, then by CUHK's names."""

    def below(path: Path, side: int) -> str:
        return fold(str(path.relative_to(roots[side]).with_suffix("")))

    keys: list[Callable[[Path, int], str]] = [
        below,
        lambda path, _: fold(path.stem),
        lambda path, _: _cuhk_key(path),
    ]
    pairing, unpaired = Pairing(), [list(photos), list(sketches)]
    for key in keys:
        groups: dict[str, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for side, paths in enumerate(unpaired):
            for path in paths:
                groups[key(path, side)][side].append(path)
        unpaired = [[], []]
        for own_photos, own_sketches in groups.values():
            if len(own_photos) == len(own_sketches) == 1:
                pairing.pairs.append((own_photos[0], own_sketches[0]))
            elif own_photos and own_sketches:
                names = ", ".join(map(str, own_photos + own_sketches))
                pairing.problems.append(f"{names}: more than two files would share one pair")
            else:
                unpaired[0] += own_photos
                unpaired[1] += own_sketches
    pairing.pairs.sort()
    pairing.problems += [f"{path}: no sketch goes with it" for path in unpaired[0]]
    pairing.problems += [f"{path}: no photo goes with it" for path in unpaired[1]]
    return pairing


def pair_by_table(photos: list[Path], sketches: list[Path], source: PathLike | Encoded) -> Pairing:
    table = read_table(source, ["photo"])
    if "sketch" not in table.columns:
        raise PairingError("it needs the columns photo and sketch", table.name)
    pairing, rows_of = Pairing([], list(table.refused)), defaultdict(set)
    finders = {"photo": FileFinder(photos), "sketch": FileFinder(sketches)}
    for number, row in table.rows.items():
        found = {kind: find(row.get(kind, "")) for kind, find in finders.items()}
        wrong = [(kind, len(files)) for kind, files in found.items() if len(files) != 1]
        for kind, count in wrong:
            pairing.problems.append(
                f"{table.name}, row {number}: {count} files match the {kind} {row.get(kind, '')!r}"
            )
        if not wrong:
            pair = found["photo"][0], found["sketch"][0]
            for file in pair:
                rows_of[file].add(pair)
    for file in photos + sketches:
        if not rows_of[file]:
            pairing.problems.append(f"{file}: in no pair of {table.name}")
        elif len(rows_of[file]) > 1:
            pairing.problems.append(f"{file}: in several pairs of {table.name}")
    listed = {pair for pairs in rows_of.values() for pair in pairs}
    pairing.pairs = sorted(p for p in listed if all(len(rows_of[f]) == 1 for f in p))
    return pairing


def pair_folders(
    photos: PathLike, sketches: PathLike, table: PathLike | Encoded | None = None
) -> Pairing:
    """Pair two folders' images by name, or as a table's `photo` and `sketch` columns list them."""
    listings = [list_files(folder) for folder in (photos, sketches)]
    roots = Path(photos), Path(sketches)
    listed = [listing.files for listing in listings]
    for root, files in zip(roots, listed, strict=True):
        if not root.is_dir() or files == [root]:
            raise PairingError("not a folder with images in it", root)
    if table is not None:
        pairing = pair_by_table(listed[0], listed[1], table)
    elif roots[0].samefile(roots[1]):
        raise PairingError("photos and sketches in one folder need a table of pairs", photos)
    else:
        pairing = pair_files(listed[0], listed[1], roots)
    pairing.passed_over = list(dict.fromkeys(listings[0].passed_over + listings[1].passed_over))
    return pairing
