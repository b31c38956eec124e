"""Other people's methods, entered in a protocol beside ours."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from facesketch.errors import DataError, FaceError, ImageError, SettingsError
from facesketch.evaluation.datasets import Images, Pairs, first_few
from facesketch.evaluation.framing import frame_files, subject_of
from facesketch.execution.progress import track
from facesketch.faces.face import Choice
from facesketch.faces.pairing import FileFinder
from facesketch.files import PathLike
from facesketch.inputs.images import read_image
from facesketch.inputs.listing import list_images
from facesketch.portrait.methods import METHODS
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.matchers import load_matcher
from facesketch.synthesis.direction import Method

type Entrant = PathLike | Callable[..., Any] | Matcher | Method
type DrawFunction = Callable[[np.ndarray, Pairs], Any]
type ScoreFunction = Callable[[np.ndarray, np.ndarray, Pairs], Any]
_PHOTOS_FOLDER = "to-photo"


class Entrants:
    """The entrants, sorted by what they do. Their results are never cached.

    drawers: folders of results, and functions `draw(photo, training)` that return a sketch.
    methods: `Method`s, which draw from a style of the training pairs as ours do.
    scorers: functions `score(sketches, photos, training)` that return a matrix of scores.
    matchers: matchers, given as objects or as their files.
    only_set: the set whose results may lie in a folder itself, without a subfolder of its name.
    unused: the names of the drawers that have given no result so far.
    """

    def __init__(self, given: Mapping[str, Entrant], only_set: str) -> None:
        if not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
            raise SettingsError('results must name each entrant, as in {"mine": folder}')
        self.drawers: dict[str, Path | DrawFunction] = {}
        self.methods: dict[str, Method] = {}
        self.scorers: dict[str, ScoreFunction] = {}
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
        elif isinstance(entrant, Method):
            self.methods[name] = entrant
        elif isinstance(entrant, type):
            raise SettingsError(f"{name!r} is a class; enter an instance of {entrant.__name__}")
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
            raise SettingsError(f"{name!r} must be a folder, a function, a Method or a matcher")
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
                    found[name] = _read_results(folder / test.name, test, names, to)
                elif test.name == self.only_set and folder.is_dir():
                    found[name] = _read_results(folder, test, names, to)
            elif to == "sketch":
                found[name] = _sketches_by(name, drawer, photos, training())
        found = {name: images for name, images in found.items() if len(images)}
        self.unused -= found.keys()
        return found


def _sketches_by(name: str, draw: DrawFunction, photos: Images, training: Pairs) -> Images:
    # It gets copies, since arrays that it changed in place would spoil every other method's score.
    training, sketches = deepcopy(training), []
    for photo in track(photos, name, len(photos)):
        returned = draw(photo.copy(), training)
        try:
            sketches.append(subject_of(read_image(returned), aligned=True).as_photo())
        except (ImageError, FaceError) as error:
            raise SettingsError(
                f"{name!r} can be called as draw(photo, training), so it must return a sketch in "
                f"the frame: {error.message.cause}"
            ) from error
    return sketches


def _read_results(folder: Path, test: Pairs, names: Sequence[str], to: str) -> Images:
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
    files = {name: one for name, (one,) in matches.items()}
    if not test.realigned:
        return [_as_the_frame(file) for file in files.values()]
    # Results for pictures that we had to align need aligning too.
    moved = frame_files(list(files.values()), to).images
    return [
        moved[file] if file in moved else _without_a_face(file, test.input_files[to][name])
        for name, file in files.items()
    ]


def _without_a_face(result: Path, source: Path) -> np.ndarray:
    """A result that is too poor for the face finder, in the frame, so that it gets its poor score.

    If it has the size of the `source` that it was drawn from, it is taken to be in register.
    """
    face, image = subject_of(source), read_image(result)
    if image.shape[:2] == face.image.shape[:2]:
        return Choice(eyes=face.eyes).only(image).as_photo()
    return _as_the_frame(result, "no face is found in it, it has not its input's size, and ")


def _as_the_frame(result: Path, other_causes: str = "") -> np.ndarray:
    try:
        return subject_of(result, aligned=True).as_photo()
    except FaceError as error:
        cause = f"this result cannot be scored: {other_causes}{error.message.cause}"
        raise DataError(cause, result) from error


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True
