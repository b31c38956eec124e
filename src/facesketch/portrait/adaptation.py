"""Bringing the guide's guess, which is nobody's in particular, to one artist's hand.

`learn_hand` learns a few small arrays from the style's pairs, quickly and with no PyTorch.
"""

import cv2
import numpy as np

from facesketch.execution.threads import each
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.faces.morph import flow_between, pixel_grid, sample
from facesketch.faces.paper import PAPER
from facesketch.inputs.images import to_bytes
from facesketch.portrait import guide
from facesketch.portrait.guide import SketchPlanes
from facesketch.synthesis.direction import Direction

SOFTNESS = 0.23  # the soft drawing's share in the guess; the lines have the rest
_FLOW_ERROR = 0.7  # pixels; a mean shift that is shorter than this is mostly no habit
# The guess is timid in the darks, as any mean of drawings is.
_BOLDER = to_bytes(
    np.interp(np.arange(256), [0, 60, 130, 210, 245, 255], [0, 54, 126, 206, 245, 255])
)
_COARSE = (WIDTH // 10, HEIGHT // 10)
_GRID = pixel_grid(WIDTH, HEIGHT)
# What a style starts from.
# artist: 0 for the guide's studio artist, or from 1 one of its everyday ones.
# shift: how far the artist moves each part of the face, coarsely.
# tone: their grey level for each of the guide's.
_NO_HABITS: dict[str, np.ndarray] = {
    "artist": np.zeros(1, np.uint8),
    "shift": np.zeros((*_COARSE[::-1], 2), np.float32),
    "tone": np.arange(256, dtype=np.uint8),
}


def planes_of(photo: np.ndarray, direction: Direction) -> SketchPlanes:
    """What the style's guide makes of a photo in the frame."""
    network = guide.network_of(direction)
    return guide.sketch_planes(network, guide.photo_input(photo), mirrored_too=True)


def guess_sketch(planes: SketchPlanes, learnt: dict[str, np.ndarray], enlarged: bool) -> np.ndarray:
    """This style's probable sketch, without its strokes.

    If it is to be `enlarged`, it has the lines alone, since the soft drawing would smudge.
    """
    habits = _NO_HABITS | learnt
    drawn = _drawing(planes, int(habits["artist"][0]), habits["shift"], soften=not enlarged)
    return cv2.LUT(drawn, _BOLDER[habits["tone"]])


def _drawing(
    planes: SketchPlanes, artist: int, shift: np.ndarray, soften: bool = True
) -> np.ndarray:
    studio = planes.lines + soften * SOFTNESS * (planes.soft - planes.lines)
    ink = PAPER - 255 * [studio, *planes.artists][artist]
    if not soften:
        ink += 0.15 * (ink - cv2.GaussianBlur(ink, (0, 0), 1.5))
    shift = cv2.resize(shift, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return to_bytes(PAPER - sample(ink * guide.near_person(planes.matte), _GRID + shift))


def learn_hand(direction: Direction) -> None:
    """Which of the guide's artists this one is most like, and their habits beside that one's."""
    chosen = guide.spread_over(len(direction.photos))
    planes = each(lambda photo: planes_of(photo, direction), direction.photos[chosen])
    sketches = direction.sketches[chosen]
    artist = _nearest_artist(planes, sketches)
    shift = _usual_shift(planes, artist, sketches)
    tone = _tone_table([_drawing(one, artist, shift) for one in planes], list(sketches))
    direction.learnt.update(artist=np.array([artist], np.uint8), shift=shift, tone=tone)


def _nearest_artist(planes: list[SketchPlanes], sketches: np.ndarray) -> int:
    """By where they put ink, seen coarsely so that moved features count for little."""

    def coarse(drawings: list[np.ndarray]) -> np.ndarray:
        small = [cv2.resize(one, _COARSE, interpolation=cv2.INTER_AREA) for one in drawings]
        return np.ravel(small).astype(np.float32)

    theirs = coarse(list(sketches))
    errors = [
        np.abs(
            coarse([_drawing(one, artist, _NO_HABITS["shift"]) for one in planes]) - theirs
        ).sum()
        for artist in range(1 + len(planes[0].artists))
    ]
    return int(np.argmin(errors))


def _usual_shift(planes: list[SketchPlanes], artist: int, sketches: np.ndarray) -> np.ndarray:
    def flow(number: int) -> np.ndarray:
        ours = _drawing(planes[number], artist, _NO_HABITS["shift"])
        return flow_between(sketches[number], ours, 6)

    # A few pairs' mean is mostly their own accidents.
    mean = np.sum(each(flow, range(len(planes))), axis=0) / (len(planes) + 3)
    shift = cv2.resize(mean, _COARSE, interpolation=cv2.INTER_AREA)
    squared = np.square(shift).sum(axis=2, keepdims=True)
    return shift * squared / (squared + _FLOW_ERROR**2)


def _tone_table(drawings: list[np.ndarray], sketches: list[np.ndarray]) -> np.ndarray:
    """The table that gives our `drawings` the histogram of the artist's `sketches`."""

    def quantiles(images: list[np.ndarray]) -> np.ndarray:
        blurred = [cv2.GaussianBlur(one.astype(np.float32), (0, 0), 1)[::3, ::3] for one in images]
        return np.quantile(blurred, np.linspace(0.002, 0.998, 60))

    ours, theirs = quantiles(drawings), quantiles(sketches)
    # Paper stays paper, however much of it this artist covers.
    inked, levels = ours < PAPER - 12, np.arange(256)
    change = np.interp(levels, [*ours[inked], PAPER - 2], [*(theirs - ours)[inked], 0])
    return np.rint(levels + change).clip(0, 255).astype(np.uint8)
