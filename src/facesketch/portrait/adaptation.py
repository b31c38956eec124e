"""Adapting the sketch guide's prediction to one artist's hand.

`learn_hand` estimates three small arrays from a style's pairs, with no gradient descent, and
`guess_sketch` applies them.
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
_SHARPENING, _SHARPENING_BLUR = 0.15, 1.5  # the unsharp mask of lines alone; σ in pixels
_MOST_PAIRS = 32  # to learn from; 48 drew validation faces no better
_FLOW_BLUR = 6  # σ in pixels of the frame
_FLOW_ERROR = 0.7  # pixels; a mean shift that is shorter than this is mostly noise
_PRIOR_PAIRS = 3  # imagined pairs with no shift, since the mean of a few is mostly accidents
_INKED = 12  # grey levels below the paper's, from which the tone table follows the artist
# A tone curve that deepens the darks, which any mean of drawings makes too light.
_BOLDER = to_bytes(
    np.interp(np.arange(256), [0, 60, 130, 210, 245, 255], [0, 54, 126, 206, 245, 255])
)
_COARSE = (WIDTH // 10, HEIGHT // 10)
_GRID = pixel_grid(WIDTH, HEIGHT)
# What `learn_hand` learns, with the values that leave the guide's prediction as it is.
# artist: 0 for the guide's studio artist, or from 1 one of its everyday ones.
# shift: 25×20×2 (x, y) in pixels of the frame; how the artist displaces each part of the face.
# tone: the artist's grey level for each of the guide's.
_NO_HABITS: dict[str, np.ndarray] = {
    "artist": np.zeros(1, np.uint8),
    "shift": np.zeros((*_COARSE[::-1], 2), np.float32),
    "tone": np.arange(256, dtype=np.uint8),
}


def planes_of(photo: np.ndarray, direction: Direction, mirrored_too: bool = True) -> SketchPlanes:
    """The prediction of the style's guide for a photo in the frame."""
    network = guide.network_of(direction)
    return guide.sketch_planes(network, guide.photo_input(photo), mirrored_too)


def guess_sketch(planes: SketchPlanes, learnt: dict[str, np.ndarray], enlarged: bool) -> np.ndarray:
    """This style's probable sketch without its strokes, as H×W grey bytes.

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
        ink += _SHARPENING * (ink - cv2.GaussianBlur(ink, (0, 0), _SHARPENING_BLUR))
    shift = cv2.resize(shift, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return to_bytes(PAPER - sample(ink * guide.near_person(planes.matte), _GRID + shift))


def learn_hand(direction: Direction) -> None:
    """Learn which of the guide's artists this one is most like, and how the two differ."""
    chosen = guide.spread_over(len(direction.photos), _MOST_PAIRS)
    photos, sketches = direction.photos[chosen], list(direction.sketches[chosen])
    planes = each(lambda photo: planes_of(photo, direction, mirrored_too=False), photos)

    def drawn_by(artist: int, shift: np.ndarray = _NO_HABITS["shift"]) -> list[np.ndarray]:
        return each(lambda one: _drawing(one, artist, shift), planes)

    by_artist = [drawn_by(artist) for artist in range(1 + len(planes[0].artists))]
    artist = _nearest_artist(by_artist, sketches)
    shift = _mean_shift(by_artist[artist], sketches)
    tone = _tone_table(drawn_by(artist, shift), sketches)
    direction.learnt.update(artist=np.array([artist], np.uint8), shift=shift, tone=tone)


def _reduced(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _nearest_artist(by_artist: list[list[np.ndarray]], sketches: list[np.ndarray]) -> int:
    """Compared at a coarse scale, so that displaced features count for little."""

    def coarse(drawings: list[np.ndarray]) -> np.ndarray:
        return np.array([_reduced(one, _COARSE) for one in drawings], np.float32)

    theirs = coarse(sketches)
    return int(np.argmin([np.abs(coarse(drawings) - theirs).sum() for drawings in by_artist]))


def _mean_shift(drawings: list[np.ndarray], sketches: list[np.ndarray]) -> np.ndarray:
    """The mean optical flow from the artist's `sketches` to our `drawings`, on the coarse grid."""

    def flow(pair: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        # Only a coarse mean is kept, so half the size does as well in a quarter of the time.
        halved = (_reduced(one, (WIDTH // 2, HEIGHT // 2)) for one in pair)
        return 2 * flow_between(next(halved), next(halved), _FLOW_BLUR / 2)

    flows = each(flow, zip(sketches, drawings, strict=True))
    shift = _reduced(np.sum(flows, axis=0) / (len(flows) + _PRIOR_PAIRS), _COARSE)
    squared = np.square(shift).sum(axis=2, keepdims=True)
    return shift * squared / (squared + _FLOW_ERROR**2)


def _tone_table(drawings: list[np.ndarray], sketches: list[np.ndarray]) -> np.ndarray:
    """The table that matches the histogram of our `drawings` to the artist's `sketches`."""

    def quantiles(images: list[np.ndarray]) -> np.ndarray:
        blurred = [cv2.GaussianBlur(one.astype(np.float32), (0, 0), 1)[::3, ::3] for one in images]
        return np.quantile(blurred, np.linspace(0.002, 0.998, 60))

    ours, theirs = quantiles(drawings), quantiles(sketches)
    # Paper stays paper, however much of it this artist covers.
    inked, levels = ours < PAPER - _INKED, np.arange(256)
    change = np.interp(levels, [*ours[inked], PAPER - 2], [*(theirs - ours)[inked], 0])
    return np.rint(levels + change).clip(0, 255).astype(np.uint8)
