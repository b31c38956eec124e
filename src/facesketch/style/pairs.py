"""From an artist's files to aligned pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from facesketch.errors import FacesketchError, PairingError
from facesketch.execution.executor import Executor
from facesketch.faces.face import Choice, Face
from facesketch.faces.frame import EYE_DISTANCE, EYES, HEIGHT, WIDTH, Transform
from facesketch.faces.paper import PAPER, as_exemplar, captions, contrast_table
from facesketch.inputs.images import Encoded, encode_image, read_image, to_grey
from facesketch.inputs.listing import fetch

MOST_SCALE = 5  # of the frame; scans are kept no finer than this
_OFF_THE_MARKS = 0.15 * EYE_DISTANCE


@dataclass(frozen=True)
class Scan:
    """The part of a sketch that the frame shows, at its own resolution."""

    jpeg: bytes
    transform: Transform  # to the frame

    def in_frame(self, scale: int) -> np.ndarray:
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
    remark: str = ""

    @classmethod
    def of(cls, photo: Face, sketch: Face) -> "Pair":
        framed = sketch.as_sketch()
        table, scan = contrast_table(framed, keep_depth=True), None
        if sketch.transform.scale < 0.8:
            finest = Transform.resize(MOST_SCALE)
            size = WIDTH * MOST_SCALE, HEIGHT * MOST_SCALE
            part, rest = sketch.transform.then(finest).crop(sketch.image, size)
            to_frame, part = rest.then(finest.inverse), cv2.LUT(to_grey(part), table)
            writing = to_frame.inverse.warp(
                captions(table[framed]) * np.uint8(255), part.shape[::-1], 0
            )
            part[writing > 64] = PAPER
            scan = Scan(encode_image(part, ".jpg"), to_frame)
        off = [
            face.name
            for face in (photo, sketch)
            if face.landmarks.upright < 0
            or np.linalg.norm(face.frame_landmarks[:2] - EYES, axis=1).max() > _OFF_THE_MARKS
        ]
        remark = f"{' and '.join(off)}: the eyes are off the frame's marks" if off else ""
        swapped = photo.is_sketch and not sketch.is_sketch
        return cls(
            Path(photo.name).stem,
            photo.as_photo(),
            as_exemplar(framed),
            scan,
            swapped,
            remark,
        )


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
    results = [
        result
        for _, result in executor.attempt(work, files, "Aligning", lambda two: [*map(fetch, two)])
    ]
    pairs = [result for result in results if isinstance(result, Pair)]
    check_not_swapped(pairs)
    return pairs, [result.message for result in results if isinstance(result, FacesketchError)]
