"""Other people's methods, entered in a protocol beside ours."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from facesketch.errors import DataError, FaceError, SettingsError
from facesketch.evaluation.datasets import Images, Pairs, first_few
from facesketch.evaluation.framing import frame_files, subject_of
from facesketch.execution.progress import track
from facesketch.faces.pairing import FileFinder
from facesketch.files import PathLike
from facesketch.inputs.images import read_image
from facesketch.inputs.listing import list_images
from facesketch.portrait.methods import METHODS
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.matchers import load_matcher

Entrant = PathLike | Callable[..., Any] | Matcher
Drawer = Path | Callable[[np.ndarray, Pairs], Any]
Scorer = Callable[[np.ndarray, np.ndarray, Pairs], Any]
_PHOTOS_FOLDER = "to-photo"


class Entrants:
    """The entrants, sorted by what they do. Their results are never cached.

    drawers: folders of results, and functions `draw(photo, training)` that return a sketch.
    scorers: functions `score(sketches, photos, training)` that return a matrix of scores.
    matchers: matchers, given as objects or as their files.
    only_set: the set whose results may lie in a folder itself, without a subfolder of its name.
    unused: the names of the drawers that have given no result so far.
    """

    def __init__(self, given: Mapping[str, Entrant], only_set: str) -> None:
        self.drawers: dict[str, Drawer] = {}
        self.scorers: dict[str, Scorer] = {}
        self.matchers: dict[str, Matcher] = {}
        self.only_set = only_set
        for name, entrant in given.items():
            self._add(name, entrant)
        self.unused = set(self.drawers)

    def _add(self, name: str, entrant: Entrant) -> None:
        if name.casefold() in METHODS:
            raise SettingsError(f"{name!r} is one of our methods; give yours another name")
        if isinstance(entrant, Matcher):
            self.matchers[name] = entrant
        elif callable(entrant):
            if _takes(entrant, 2):
                self.drawers[name] = entrant
            elif _takes(entrant, 3):
                self.scorers[name] = entrant
            else:
                raise SettingsError(
                    f"{name!r} must take (photo, training) or (sketches, photos, training)"
                )
        elif not isinstance(entrant, str | os.PathLike):
            raise SettingsError(f"{name!r} must be a folder, a function or a matcher")
        elif Path(entrant).is_file():
            self.matchers[name] = load_matcher(entrant)
        elif Path(entrant).is_dir():
            self.drawers[name] = Path(entrant)
        else:
            raise DataError("no such folder of results", entrant)

    def results(self, training: Pairs, test: Pairs, to: str) -> dict[str, Images]:
        """The sketches or photos of each drawer that has any for `test`, in its faces' order."""
        return self.drawn(lambda: training, test, test.names, test.photos, to)

    def drawn(
        self,
        training: Callable[[], Pairs],
        test: Pairs,
        names: Sequence[str],
        photos: Images,
        to: str = "sketch",
    ) -> dict[str, Images]:
        """As `results`, for any named photos of `test`'s set. Only functions ask for `training`."""
        found: dict[str, Images] = {}
        for name, drawer in self.drawers.items():
            if isinstance(drawer, Path):
                folder = drawer / _PHOTOS_FOLDER if to == "photo" else drawer
                if (folder / test.name).is_dir():
                    found[name] = read_results(folder / test.name, test, names, to)
                elif test.name == self.only_set and folder.is_dir():
                    found[name] = read_results(folder, test, names, to)
            elif to == "sketch":
                tracked = track(photos, name, len(photos))
                found[name] = [read_image(drawer(photo.copy(), training())) for photo in tracked]
        found = {name: images for name, images in found.items() if len(images)}
        self.unused -= found.keys()
        return found


def read_results(folder: Path, test: Pairs, names: Sequence[str], to: str) -> list[np.ndarray]:
    """The picture in `folder` for each face, in the frame, or nothing if it has none of them."""
    stems = [name.partition("/")[2] for name in names]
    depths = {stem.count("/") + 1 for stem in stems}
    find = FileFinder(
        [file for file in list_images(folder) if len(file.relative_to(folder).parts) in depths]
    )
    matches = dict(zip(names, map(find, stems), strict=True))
    if not any(matches.values()):
        return []
    if wrong := [name for name, files in matches.items() if len(files) != 1]:
        raise DataError(f"{folder} needs exactly one result for {first_few(wrong)}")
    files = [one for (one,) in matches.values()]
    # Results for pictures that we had to align need aligning too. One in which we find no face may
    # be a poor result in the frame, which deserves its poor score.
    moved = frame_files(files, to).images if test.realigned else {}
    try:
        return [moved[f] if f in moved else subject_of(f, aligned=True).as_photo() for f in files]
    except FaceError as error:
        raise DataError(f"a result of {error.message.cause}", error.input) from error


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True
