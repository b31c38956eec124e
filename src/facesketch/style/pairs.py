"""From an artist's files to aligned pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from facesketch.errors import FacesketchError, PairingError
from facesketch.execution.executor import Executor
from facesketch.faces.face import Choice, Face
from facesketch.faces.frame import EYE_DISTANCE, EYES, HEIGHT, WIDTH, Transform
from facesketch.faces.paper import PAPER, as_exemplar, captions, contrast_table
from facesketch.inputs.images import Encoded, encode_image, read_image, to_grey, to_rgb
from facesketch.inputs.listing import fetch

MOST_SCALE = 5  # times the frame; scans are kept no finer than this
_FINE_SCAN = 0.8  # a sketch that is shrunk by more than this to fit the frame is kept as a scan
_MOST_EYE_ERROR = 0.15 * EYE_DISTANCE  # pixels between a face's eyes and the frame's marks


@dataclass(frozen=True)
class Scan:
    """The part of a sketch that the frame shows, at its own resolution."""

    jpeg: bytes
    transform: Transform  # from the JPEG's pixels to the frame's

    @classmethod
    def of(cls, sketch: Face, framed: np.ndarray) -> Scan:
        """With the contrast stretch and caption removal that `as_exemplar` gives `framed`."""
        table, finest = contrast_table(framed, keep_depth=True), Transform.resize(MOST_SCALE)
        size = WIDTH * MOST_SCALE, HEIGHT * MOST_SCALE
        part, to_finest = sketch.transform.then(finest).crop(sketch.image, size)
        to_frame, part = to_finest.then(finest.inverse), cv2.LUT(to_grey(part), table)
        caption = captions(table[framed]) * np.uint8(255)
        part[to_frame.inverse.warp(caption, part.shape[::-1], 0) > 64] = PAPER
        return cls(encode_image(part, ".jpg"), to_frame)

    def in_frame(self, scale: int) -> np.ndarray:
        """The sketch in a frame of `scale` times the usual size."""
        larger = self.transform.then(Transform.resize(scale))
        scan = read_image(Encoded("a style's scan", self.jpeg))
        return larger.warp(scan, (WIDTH * scale, HEIGHT * scale), fill=PAPER)


@dataclass(frozen=True)
class Pair:
    """A photo and its sketch in the frame, the sketch on white paper and without its caption."""

    name: str
    photo: np.ndarray
    sketch: np.ndarray
    scan: Scan | None  # where the sketch was finer than the frame
    swapped: bool = False  # the photo looks drawn, and the sketch doesn't
    remark: str = ""  # a doubt about its alignment, to pass on to the user

    @classmethod
    def of(cls, photo: Face, sketch: Face) -> Pair:
        framed = sketch.as_sketch()
        off = " and ".join(face.name for face in (photo, sketch) if _is_misaligned(face))
        # The landmark network's odds are at hand, and spare nearly every pair the full test.
        likelier_drawn = photo.landmarks.drawn > sketch.landmarks.drawn
        return cls(
            name=Path(photo.name).stem,
            photo=photo.as_photo(),
            sketch=as_exemplar(framed),
            scan=Scan.of(sketch, framed) if sketch.transform.scale < _FINE_SCAN else None,
            swapped=likelier_drawn and photo.is_sketch and not sketch.is_sketch,
            remark=off and f"{off}: the eyes are off the frame's marks",
        )


def _is_misaligned(face: Face) -> bool:
    error = np.linalg.norm(face.frame_landmarks[:2] - EYES, axis=1).max()
    return bool(face.landmarks.upright < 0 or error > _MOST_EYE_ERROR)


def look_swapped(swapped: Sequence[bool]) -> bool:
    """Whether so many pairs look `swapped` that the two folders must have been."""
    return sum(swapped) > len(swapped) / 2


def check_not_swapped(pairs: Sequence[Pair]) -> None:
    if look_swapped([pair.swapped for pair in pairs]):
        raise PairingError("the photos look like sketches, and the reverse; name the photos first")


def _read(choice: Choice, files: Sequence[Encoded]) -> Pair:
    return Pair.of(*map(choice.only, files))


def read_pairs(
    files: Sequence[tuple[Path, Path]], aligned: bool, executor: Executor
) -> tuple[list[Pair], list[str]]:
    """The pairs that could be read and aligned, and why each other one could not."""
    work = partial(_read, Choice(aligned))
    # Kept in two blocks, whose memory goes back to the system when the pairs are dropped. That of
    # thousands of small arrays would not.
    photos = np.empty((len(files), HEIGHT, WIDTH, 3), np.uint8)
    sketches = np.empty((len(files), HEIGHT, WIDTH), np.uint8)
    pairs, failures = list[Pair](), list[str]()
    results = executor.attempt(work, files, "Aligning", lambda two: [*map(fetch, two)])
    for number, (_, result) in enumerate(results):
        if isinstance(result, FacesketchError):
            failures.append(result.message)
        else:
            photos[number], sketches[number] = to_rgb(result.photo), result.sketch
            pairs.append(replace(result, photo=photos[number], sketch=sketches[number]))
    check_not_swapped(pairs)
    return pairs, failures
