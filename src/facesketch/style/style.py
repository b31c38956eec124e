"""An artist's pairs, and everything that was learnt from them."""

import logging
from collections.abc import Collection, Sequence
from functools import cache, partial
from numbers import Integral
from typing import Any, Unpack

import cv2
import numpy as np
from PIL import Image

from facesketch import archive, assets
from facesketch.errors import PairingError, SettingsError, StyleError
from facesketch.execution.executor import Executor, Threads
from facesketch.execution.threads import each
from facesketch.faces.face import Choice, Face, FaceLike
from facesketch.faces.frame import HEIGHT, WIDTH, Transform
from facesketch.faces.pairing import pair_folders
from facesketch.files import PathLike, printable, write_whole
from facesketch.inputs.images import is_grey, read_image, to_grey, to_rgb
from facesketch.inputs.listing import PassedOver
from facesketch.portrait.adaptation import learn_hand
from facesketch.portrait.methods import method_for, name_of_method
from facesketch.portrait.photos.studio import learn_studio
from facesketch.portrait.sheet import Sheet
from facesketch.recognition.classifiers import Classifier, classifier_for
from facesketch.recognition.synthesis_matcher import (
    FEWEST_PAIRS,
    STRATEGIES,
    SynthesisMatcher,
    check_strategy,
)
from facesketch.style.composition import Composition
from facesketch.style.pairs import MOST_SCALE, Pair, Scan, check_not_swapped, read_pairs
from facesketch.style.picture import Picture, Settings, check_target
from facesketch.style.solution import PatchSolution
from facesketch.synthesis.direction import Direction, LazyImages, Method

log = logging.getLogger("facesketch")


def _count_distinct(images: np.ndarray) -> int:
    return len({image[::4, ::4].tobytes() for image in images})


@cache
def _read_framed(*files: PathLike) -> np.ndarray:
    def framed(path: PathLike) -> np.ndarray:
        return cv2.resize(read_image(path), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)

    return np.array(each(framed, files))


class Style:
    """Draws sketches of photos, and photos of sketches, in one artist's hand.

    Get one from `train`, `load` or `builtin`, and reuse it, since its first drawing builds an
    index that the later ones share. Threads may share it. `len(style)` is M, its count of pairs.

    names: the pairs' names, which are the stems of their photos' files.
    photos: M×250×200×3 RGB bytes in the aligned frame, or M×250×200 if all are grey.
    sketches: M×250×200 grey bytes, on white paper.
    skipped: why `train` left out each file that it could not use.
    passed_over: the files in its folders that `train` found not to be pictures.
    """

    def __init__(
        self,
        names: list[str],
        photos: LazyImages,
        sketches: LazyImages,
        scans: Sequence[Scan | None],
    ) -> None:
        self.names, self.scans = names, scans
        self.directions = {to: Direction(photos, sketches, to == "sketch") for to in STRATEGIES}
        self.matchers: dict[str, SynthesisMatcher] = {}
        self.skipped: list[str] = []
        self.passed_over: list[PassedOver] = []

    @property
    def photos(self) -> np.ndarray:
        return self.directions["sketch"].photos

    @property
    def sketches(self) -> np.ndarray:
        return self.directions["sketch"].sketches

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def train(
        cls,
        photos: PathLike,
        sketches: PathLike,
        *,
        aligned: bool = False,
        pairs: PathLike | None = None,
        strategy: str | None = None,
        classifier: str | Classifier | None = "rs-lda",
        method: str | Method = "mrf",
        executor: Executor | None = None,
    ) -> Style:
        """Learn from a folder of photos and a folder of their sketches.

        Files that cannot be used are logged, and listed in `skipped`. Raises `PairingError` if
        no pair is left, or if the two folders seem to be swapped.

        aligned: the images are already in the 200×250 frame.
        pairs: a table with the columns photo and sketch; by default, files are paired by name.
        strategy: the papers' search to offer in `matcher`, "sketch" or "photo"; by default, both.
        classifier: that search's classifier, or its name. With None, the style only draws.
        method: that search's synthesis method, or its name.
        executor: where to work, such as an `fs.Cluster`. Given one, the search is fitted on it
            now; otherwise that is put off until it is first used.
        """
        check_strategy(strategy or "sketch")
        chosen, method = classifier and classifier_for(classifier), method_for(method)
        pairing = pair_folders(photos, sketches, pairs)
        read, failures = read_pairs(pairing.pairs, aligned, executor or Threads())
        remarks = [pair.remark for pair in read if pair.remark]
        for message in pairing.problems + failures + remarks:
            log.warning("%s", message)
        style = cls.learn(read, strategy, chosen, method)
        style.skipped = pairing.problems + failures
        style.passed_over = pairing.passed_over
        if executor:
            style.fit_search(executor)
        return style

    @classmethod
    def learn(
        cls,
        pairs: Sequence[Pair],
        strategy: str | None = None,
        classifier: str | Classifier | None = "rs-lda",
        method: str | Method = "mrf",
    ) -> Style:
        """As `train`, from pairs that are already aligned."""
        check_not_swapped(pairs)
        style = cls.from_pairs(pairs)
        if not classifier:
            return style
        if min(map(_count_distinct, (style.photos, style.sketches))) < FEWEST_PAIRS:
            log.warning("%s", style._cannot_search())
            return style
        for to in [strategy] if strategy else STRATEGIES:
            settings = method_for(method), classifier_for(classifier)
            style.matchers[to] = SynthesisMatcher(style.directions[to], *settings)
        return style

    @classmethod
    def from_pairs(cls, pairs: Sequence[Pair]) -> Style:
        """A style that only draws."""
        if not pairs:
            raise PairingError("no usable pair; give a photo and its sketch the same name")
        grey = all(is_grey(pair.photo) for pair in pairs)
        style = cls(
            [printable(pair.name) for pair in pairs],
            np.array([(to_grey if grey else to_rgb)(pair.photo) for pair in pairs]),
            np.array([pair.sketch for pair in pairs]),
            [pair.scan for pair in pairs],
        )
        learn_hand(style.directions["sketch"])
        learn_studio(style.directions["photo"])
        return style

    def without(self, names: Collection[str]) -> Style:
        """A style that draws with no patch of the pairs of these `names`, and cannot search."""
        return self.subset([number for number, name in enumerate(self.names) if name not in names])

    def subset(self, numbers: Sequence[int] | np.ndarray) -> Style:
        """A style that draws with the patches of these pairs alone, and cannot search."""
        if not len(numbers):
            raise PairingError("a style needs at least one pair")
        style = Style(
            [self.names[number] for number in numbers],
            np.take(self.photos, numbers, axis=0),
            np.take(self.sketches, numbers, axis=0),
            [self.scans[number] for number in numbers],
        )
        style._restore_learnt(self.learnt())
        return style

    def fit_search(self, executor: Executor | None = None) -> None:
        """Fit the papers' search now, and not at its first use, so that `save` stores the fit."""
        for matcher in self.matchers.values():
            matcher.fit(executor)

    def _cannot_search(self) -> str:
        cause = f"it has {len(self)} pair{'s' * (len(self) > 1)}"
        if len(self) >= FEWEST_PAIRS:
            cause = "it was trained without a classifier, or its pairs repeat"
        return (
            f"this style draws, but cannot search: {cause}, and the classifier needs "
            f"{FEWEST_PAIRS} or more different pairs; enroll without a style instead"
        )

    def matcher(self, strategy: str | None = None) -> SynthesisMatcher:
        """Wang and Tang's search with this style, as a `Matcher`.

        Its first use fits it, unless that has been done, at the cost of one synthesis for each of
        up to 153 pairs. Raises `StyleError` if the style has under ten pairs or no classifier.

        strategy: "photo", the default, turns the query into a photo. "sketch" turns the gallery's
            photos into sketches.
        """
        if not self.matchers:
            raise StyleError(self._cannot_search())
        check_strategy(strategy := strategy or max(self.matchers, key=STRATEGIES.index))
        if strategy not in self.matchers:
            raise StyleError(f"this style was trained without the {strategy} strategy")
        return self.matchers[strategy]

    def sketch(self, image: FaceLike, **settings: Unpack[Settings]) -> Image.Image:
        """The sketch of a photo, which is a path, a file's bytes, a Pillow image or an array.

        `Settings` lists the settings, such as `look="ink"` and `paper="A4"`. Raises `ImageError`
        for an unreadable image, `NoFaceError` if it has no face, and `SettingsError`.
        """
        return self.sheet(image, "sketch", **settings).image

    def photo(self, image: FaceLike, **settings: Unpack[Settings]) -> Image.Image:
        """The photo of a sketch, which saves with a mark that calls it synthetic.

        It takes and raises what `sketch` does. `skin` and `hair` give it the colours that the
        witness described.
        """
        return self.sheet(image, "photo", **settings).image

    def sheet(self, image: FaceLike, to: str = "sketch", **settings: Unpack[Settings]) -> Sheet:
        """The "sketch" or the "photo" as a `Sheet`, which also saves as PDF or SVG."""
        sheet = self.draw(Picture.of(to, **settings), image)
        for remark in sheet.remarks:
            log.warning("%s", remark)
        return sheet

    def solve(
        self,
        image: FaceLike,
        to: str = "sketch",
        *,
        method: str | Method = "mrf",
        aligned: bool = False,
        grey: bool = False,
        exclude: str | int | None = None,
    ) -> PatchSolution:
        """The candidates and weights that a patch method chooses to draw the face in `image`.

        Raises `SettingsError` for "guided" and "eigen", whose results are not a choice of patches.

        to: "sketch" for a photo's sketch, or "photo" for a sketch's photo.
        method: "mrf", "mwf", "lle", or a `Method` such as `fs.MWF(candidates=5)`.
        aligned: the image is already in the 200×250 frame. Otherwise it must have one face.
        grey: match in grey, even if the photo and the style have colour.
        exclude: the name or number of a pair whose patches must not be used.
        """
        check_target(to)
        method, direction = method_for(method), self.directions[to]
        if type(method).solve is Method.solve:
            raise SettingsError(f"{name_of_method(method)} has no patch solution; try mrf or mwf")
        excluded = None if exclude is None else self._number_of(exclude)
        face = Choice(aligned).only(image)
        source, exemplars = direction.problem(
            face.as_photo() if to == "sketch" else face.as_sketch(), grey
        )
        solution = method.solve(source, exemplars, excluded)
        return PatchSolution(solution, direction.targets, source.unit, method.stitch)

    def _number_of(self, pair: str | int) -> int:
        number = self.names.index(pair) if isinstance(pair, str) and pair in self.names else pair
        if not isinstance(number, Integral) or number not in range(len(self)):
            raise SettingsError(f"this style has no pair {pair!r}")
        if len(self) == 1:
            raise SettingsError("a style's only pair cannot be excluded")
        return int(number)

    def draw(self, picture: Picture, image: FaceLike | list[Face]) -> Sheet:
        """As `sheet`, with settings that are already checked, and without logging its remarks."""
        return Composition(picture, self.directions[picture.to], self._sketches_at).sheet(image)

    def _sketches_at(self, wanted: float) -> np.ndarray:
        """The sketches in the frame, enlarged toward `wanted` times as far as their scans allow."""
        # A scan must be over a quarter of the way to the next whole scale to be used at it.
        finest = np.median([1 / scan.transform.scale if scan else 1 for scan in self.scans])
        scale = int(min(np.ceil(wanted - 0.01), np.ceil(finest - 0.25), MOST_SCALE))
        if scale <= 1:
            return self.sketches

        def larger(number: int) -> np.ndarray:
            if scan := self.scans[number]:
                return scan.in_frame(scale)
            return cv2.resize(self.sketches[number], None, None, scale, scale, cv2.INTER_CUBIC)

        return self.directions["sketch"].once(
            ("scans", scale), lambda: np.array([larger(number) for number in range(len(self))])
        )

    def save(self, path: PathLike) -> None:
        """Write it for `load`. Like Pillow's `save`, this replaces any file at `path`.

        The file holds the training faces, so it is readable by its owner only. Raises
        `StyleError` if its search has a method or a classifier of your own, which no file holds.
        """
        write_whole(path, self.to_bytes(), private=True)

    def to_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        info: dict[str, Any] = {"names": self.names, "search": {}}
        arrays = {"photos": self.photos, "sketches": self.sketches, **self.learnt()}
        for number, scan in enumerate(self.scans):
            if scan:
                arrays[f"scan/{number}"] = archive.as_array(scan.jpeg)
                arrays[f"transform/{number}"] = scan.transform.matrix
        for to, matcher in self.matchers.items():
            info["search"][to], fitted = matcher.own_state()
            arrays |= archive.nest(f"classifier/{to}", fitted)
        return archive.pack("style", info, arrays)

    def learnt(self) -> archive.Arrays:
        """What the guided method learnt about this artist, in both directions, as it is stored."""
        arrays: archive.Arrays = {}
        for to, direction in self.directions.items():
            arrays |= archive.nest(f"learnt/{to}", direction.learnt)
        return arrays

    def _restore_learnt(self, arrays: archive.Arrays) -> None:
        for to, direction in self.directions.items():
            direction.learnt = archive.under(f"learnt/{to}", arrays)

    @classmethod
    def load(cls, path: PathLike) -> Style:
        """Open a saved style. Raises `StyleError` if it is missing, damaged or too new."""
        info, arrays = archive.unpack(archive.read(path), str(path), "style")
        scans = [
            Scan(arrays[f"scan/{n}"].tobytes(), Transform(arrays[f"transform/{n}"]))
            if f"scan/{n}" in arrays
            else None
            for n in range(len(info["names"]))
        ]
        style = cls(info["names"], arrays["photos"], arrays["sketches"], scans)
        style._restore_learnt(arrays)
        for to, saved in info["search"].items():
            fitted = archive.under(f"classifier/{to}", arrays)
            style.matchers[to] = SynthesisMatcher.restore(style.directions[to], saved, fitted)
        return style

    @classmethod
    @cache
    def builtin(cls) -> Style:
        """The style that ships: faces of people who don't exist, with model-drawn sketches."""
        photos = sorted(assets.STARTER_PHOTOS.glob("*.jpg"))
        sketches = [assets.STARTER_SKETCHES / photo.name for photo in photos]

        to_frame = Transform.resize(1 / assets.STARTER_SKETCH_SCALE)
        scans = [Scan(path.read_bytes(), to_frame) for path in sketches]
        names = [photo.stem for photo in photos]
        # A portrait needs none of these pictures, so they are decoded only if patches are wanted.
        return cls(names, partial(_read_framed, *photos), partial(_read_framed, *sketches), scans)
