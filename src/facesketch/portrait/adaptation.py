"""Bringing the guide's guess, which is nobody's in particular, to one style.

`learn_hand` learns a few small arrays from the style's pairs, quickly and with no PyTorch.
"""

import cv2
import numpy as np

from facesketch.execution.threads import each
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.faces.morph import flow_between, pixel_grid, sample
from facesketch.faces.paper import PAPER
from facesketch.inputs.images import to_bytes
from facesketch.portrait.guide import (
    LEVEL,
    near_person,
    network_of,
    photo_input,
    predict,
    spread_over,
)
from facesketch.synthesis.direction import Direction

SOFTNESS = 0.23  # the soft drawing's share in the guess; the lines have the rest
_DOUBT = 0.7  # in pixels
# The guess is timid in the darks, as any mean of drawings is.
_BOLDER = to_bytes(np.interp(np.arange(256), [0, 60, 130, 210, 255], [0, 46, 120, 210, 255]))
_COARSE = (WIDTH // 10, HEIGHT // 10)
_GRID = pixel_grid(WIDTH, HEIGHT)


def planes_of(photo: np.ndarray, direction: Direction, mirrored_too: bool = True) -> np.ndarray:
    """The guide's planes. The mean with those of the mirror image is steadier."""
    network, planes = network_of(direction), photo_input(photo)
    seen = each(lambda s: predict(network, planes[..., ::s])[..., ::s], [1, -1][: 1 + mirrored_too])
    if mirrored_too:
        seen[1][4] = 2 * LEVEL - seen[1][4]  # a mirror turns the strokes' angle the other way
    return np.mean(seen, axis=0)


def guess_sketch(planes: np.ndarray, learnt: dict[str, np.ndarray], enlarged: bool) -> np.ndarray:
    """This style's probable sketch, without its strokes.

    If it is to be `enlarged`, it has the lines alone, since the soft drawing would smudge.
    """
    return cv2.LUT(_drawing(planes, learnt["shift"], soften=not enlarged), _BOLDER[learnt["tone"]])


def _drawing(planes: np.ndarray, shift: np.ndarray, soften: bool = True) -> np.ndarray:
    lines, soft, matte = planes[:3]
    ink = PAPER - 255 * (lines + soften * SOFTNESS * (soft - lines))
    if not soften:
        ink += 0.15 * (ink - cv2.GaussianBlur(ink, (0, 0), 1.5))
    shift = cv2.resize(shift, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return to_bytes(PAPER - sample(ink * near_person(matte), _GRID + shift))


def learn_hand(direction: Direction) -> None:
    chosen = spread_over(len(direction.photos))
    planes = each(lambda photo: planes_of(photo, direction), direction.photos[chosen])
    direction.learnt.update(_hand(planes, direction.sketches[chosen]))


def _hand(planes: list[np.ndarray], sketches: np.ndarray) -> dict[str, np.ndarray]:
    """How this artist moves features on average, and how dark they draw."""
    still = np.zeros((*_COARSE[::-1], 2), np.float32)
    pairs = zip(planes, sketches, strict=True)
    flows = each(lambda pair: flow_between(pair[1], _drawing(pair[0], still), 6), pairs)
    # A few pairs' mean is mostly their own accidents.
    mean = np.sum(flows, axis=0) / (len(flows) + 3)
    shift = cv2.resize(mean, _COARSE, interpolation=cv2.INTER_AREA)
    # A habit shows as a long shift. A short one is mostly the flow's own error.
    squared = np.square(shift).sum(axis=2, keepdims=True)
    shift *= squared / (squared + _DOUBT**2)

    def spread(images: list[np.ndarray]) -> np.ndarray:
        blurred = [
            cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1)[::3, ::3] for image in images
        ]
        return np.quantile(blurred, np.linspace(0.002, 0.998, 60))

    ours, theirs = spread([_drawing(one, shift) for one in planes]), spread(list(sketches))
    # Paper stays paper, however much of it this artist covers.
    inked, levels = ours < PAPER - 12, np.arange(256)
    change = np.interp(levels, [*ours[inked], PAPER - 2], [*(theirs - ours)[inked], 0])
    return {"shift": shift, "tone": np.rint(levels + change).clip(0, 255).astype(np.uint8)}
