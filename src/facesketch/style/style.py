"""An artist's pairs, and everything that was learnt from them."""

import logging
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, Unpack

import cv2
import numpy as np
from PIL import Image

from facesketch import archive, assets
from facesketch.errors import PairingError, StyleError
from facesketch.execution.executor import Executor, Threads
from facesketch.execution.threads import each
from facesketch.faces.face import Face, FaceLike
from facesketch.faces.frame import HEIGHT, WIDTH, Transform
from facesketch.faces.pairing import pair_folders
from facesketch.files import PathLike, printable, write_whole
from facesketch.inputs.images import is_grey, read_image, to_grey, to_rgb
from facesketch.inputs.listing import PassedOver
from facesketch.portrait.adaptation import learn_hand
from facesketch.portrait.heads import Hand
from facesketch.portrait.methods import method_for
from facesketch.portrait.photos.studio import learn_studio
from facesketch.portrait.sheet import Sheet
from facesketch.recognition.classifiers import Classifier, classifier_for
from facesketch.recognition.synthesis_matcher import (
    FEWEST_PAIRS,
    STRATEGIES,
    SynthesisMatcher,
    check_strategy,
)
from facesketch.style.pairs import MOST_SCALE, Pair, Scan, check_not_swapped, read_pairs
from facesketch.style.picture import Picture, Settings
from facesketch.synthesis.direction import Direction, Method

log = logging.getLogger("facesketch")


class Style:
    """Draws sketches of photos, and photos of sketches, in one artist's hand.

    Get one from `train`, `load` or `builtin`, and reuse it: its first drawing prepares the rest.
    Threads may share it.
    """

    def __init__(
        self,
        names: list[str],
        photos: np.ndarray,
        sketches: np.ndarray,
        scans: Sequence[Scan | None],
    ) -> None:
        self.names, self.photos, self.sketches, self.scans = names, photos, sketches, scans
        self.directions = {to: Direction(photos, sketches, to == "sketch") for to in STRATEGIES}
        self.matchers: dict[str, SynthesisMatcher] = {}
        self.skipped: list[str] = []  # why training left each file out
        self.passed_over: list[PassedOver] = []  # the files in its folders that are no pictures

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
    ) -> "Style":
        """Learn from two folders, paired by name or by the table `pairs`.

        Files that cannot be used are logged, and listed in `skipped`; those that are no pictures
        are in `passed_over`. The other settings are `learn_search`'s, and with `classifier=None`
        the style only draws.
        """
        check_strategy(strategy or "sketch")
        chosen, method = classifier and classifier_for(classifier), method_for(method)
        pairing = pair_folders(photos, sketches, pairs)
        read, failures = read_pairs(pairing.pairs, aligned, executor or Threads())
        for message in [
            *pairing.problems,
            *failures,
            *(pair.remark for pair in read if pair.remark),
        ]:
            log.warning("%s", message)
        style = cls.learn(read, strategy, chosen, method, executor)
        style.skipped = pairing.problems + failures
        style.passed_over = pairing.passed_over
        return style

    @classmethod
    def learn(
        cls,
        pairs: Sequence[Pair],
        strategy: str | None = None,
        classifier: str | Classifier | None = "rs-lda",
        method: str | Method = "mrf",
        executor: Executor | None = None,
    ) -> "Style":
        """As `train`, from pairs that are already aligned."""
        check_not_swapped(pairs)
        style = cls.from_pairs(pairs)
        if classifier:
            style.learn_search(strategy, classifier, method, executor)
        return style

    @classmethod
    def from_pairs(cls, pairs: Sequence[Pair]) -> "Style":
        if not pairs:
            raise PairingError("no usable pair; give a photo and its sketch the same name")
        grey = sum(is_grey(pair.photo) for pair in pairs) == len(pairs)
        style = cls(
            [printable(pair.name) for pair in pairs],
            np.array([(to_grey if grey else to_rgb)(pair.photo) for pair in pairs]),
            np.array([pair.sketch for pair in pairs]),
            [pair.scan for pair in pairs],
        )
        learn_hand(style.directions["sketch"])
        learn_studio(style.directions["photo"])
        return style

    def without(self, names: Collection[str]) -> "Style":
        """A style that draws with no patch of these pairs, and cannot search."""
        kept = [number for number, name in enumerate(self.names) if name not in names]
        style = Style(
            [self.names[number] for number in kept],
            self.photos[kept],
            self.sketches[kept],
            [self.scans[number] for number in kept],
        )
        style._recall(self.learnt())
        return style

    def learn_search(
        self,
        strategy: str | None = None,
        classifier: str | Classifier = "rs-lda",
        method: str | Method = "mrf",
        executor: Executor | None = None,
    ) -> None:
        """Fit Wang and Tang's search, by one `strategy` or by both.

        "sketch" turns the gallery's photos into sketches; "photo" turns the query into a photo.
        """
        check_strategy(strategy or "sketch")
        if len(np.unique(self.sketches[:, ::4, ::4], axis=0)) < FEWEST_PAIRS:
            log.warning("%s", self._cannot_search())
            return
        for to in [strategy] if strategy else reversed(STRATEGIES):
            self.matchers[to] = SynthesisMatcher.fit(
                self.directions[to], method_for(method), classifier, executor or Threads()
            )

    def _cannot_search(self) -> str:
        cause = f"it has {len(self)} pair{'s' * (len(self) > 1)}"
        if len(self) >= FEWEST_PAIRS:
            cause = "it was trained without a classifier, or its pairs repeat"
        return (
            f"this style draws, but cannot search: {cause}, and the classifier needs "
            f"{FEWEST_PAIRS} or more different pairs; enroll without a style instead"
        )

    def matcher(self, strategy: str | None = None) -> SynthesisMatcher:
        """For `Gallery(matcher=...)`. By default the query becomes a photo."""
        if not self.matchers:
            raise StyleError(self._cannot_search())
        check_strategy(strategy := strategy or max(self.matchers, key=STRATEGIES.index))
        if strategy not in self.matchers:
            raise StyleError(f"this style was trained without the {strategy} strategy")
        return self.matchers[strategy]

    def sketch(self, image: FaceLike, **settings: Unpack[Settings]) -> Image.Image:
        """The sketch of a photo, which is a path, a file's bytes, a Pillow image or an array.

        `Settings` lists the settings, such as `look="ink"` and `paper="A4"`.
        """
        return self.sheet(image, "sketch", **settings).image

    def photo(self, image: FaceLike, **settings: Unpack[Settings]) -> Image.Image:
        """The photo of a sketch, which saves with a mark that calls it synthetic.

        `skin` and `hair` give it the colours that the witness described.
        """
        return self.sheet(image, "photo", **settings).image

    def sheet(self, image: FaceLike, to: str = "sketch", **settings: Unpack[Settings]) -> Sheet:
        """The "sketch" or the "photo" as a `Sheet`, which also saves as PDF or SVG."""
        check_strategy(to)
        sheet = self.draw(Picture.of(to, **settings), image)
        for remark in sheet.remarks:
            log.warning("%s", remark)
        return sheet

    def draw(self, picture: Picture, image: FaceLike | list[Face]) -> Sheet:
        """As `sheet`, with settings that are already checked, and without logging its remarks."""
        direction = self.directions[picture.to]
        hand = Hand(direction, picture.method, picture.request, self._sketches_at)
        return picture.draw(image, hand)

    def _sketches_at(self, wanted: float) -> np.ndarray:
        """The sketches in the frame, enlarged toward `wanted` times as far as their scans allow."""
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
        """The file holds the training faces, so it is readable by its owner only."""
        write_whole(path, self.to_bytes(), private=True)

    def to_bytes(self) -> bytes:
        info: dict[str, Any] = {"names": self.names, "search": {}}
        arrays = {"photos": self.photos, "sketches": self.sketches, **self.learnt()}
        for number, scan in enumerate(self.scans):
            if scan:
                arrays[f"scan/{number}"] = archive.as_array(scan.jpeg)
                arrays[f"transform/{number}"] = scan.transform.matrix
        for to, matcher in self.matchers.items():
            info["search"][to], fitted = matcher.learnt()
            arrays |= archive.nest(f"classifier/{to}", fitted)
        return archive.pack("style", info, arrays)

    def learnt(self) -> archive.Arrays:
        """What the guided method learnt about this artist."""
        both = (archive.nest(f"learnt/{to}", one.learnt) for to, one in self.directions.items())
        return {name: array for arrays in both for name, array in arrays.items()}

    def _recall(self, arrays: archive.Arrays) -> None:
        for to, direction in self.directions.items():
            direction.learnt = archive.under(f"learnt/{to}", arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Style":
        info, arrays = archive.unpack(archive.read(path), str(path), "style")
        scans = [
            Scan(arrays[f"scan/{n}"].tobytes(), Transform(arrays[f"transform/{n}"]))
            if f"scan/{n}" in arrays
            else None
            for n in range(len(info["names"]))
        ]
        style = cls(info["names"], arrays["photos"], arrays["sketches"], scans)
        style._recall(arrays)
        for to, saved in info["search"].items():
            fitted = archive.under(f"classifier/{to}", arrays)
            style.matchers[to] = SynthesisMatcher.restore(style.directions[to], saved, fitted)
        return style

    @classmethod
    @cache
    def builtin(cls) -> "Style":
        """The starter faces, who don't exist, with their model-drawn sketches."""
        photos = sorted(assets.STARTER_PHOTOS.glob("*.jpg"))
        sketches = [assets.STARTER_SKETCHES / photo.name for photo in photos]

        def framed(path: PathLike) -> np.ndarray:
            return cv2.resize(read_image(path), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)

        to_frame = Transform.resize(1 / assets.STARTER_SKETCH_SCALE)
        scans = [Scan(path.read_bytes(), to_frame) for path in sketches]
        both = (np.array(each(framed, paths)) for paths in (photos, sketches))
        return cls([photo.stem for photo in photos], next(both), next(both), scans)
