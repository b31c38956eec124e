"""A guided photo: the guide's guess, mixed with a blend of the style's own patches."""

import cv2
import numpy as np

from facesketch.faces.paper import without_captions
from facesketch.inputs.images import to_bytes, to_grey
from facesketch.portrait.filters import blur, eroded
from facesketch.portrait.guide import misfit_weight
from facesketch.portrait.photos.head import ParsedSketch
from facesketch.portrait.photos.skin import with_white_teeth
from facesketch.portrait.photos.studio import guess_photo, has_studio
from facesketch.synthesis.direction import Direction, Request
from facesketch.synthesis.exemplars import Exemplars
from facesketch.synthesis.mwf import MWF
from facesketch.synthesis.stack import Stack
from facesketch.synthesis.stitch import render

_PATCH_SHARE = 0.4  # of the photo, where the patches fit; the guess has the rest
_SEARCH_SIGMA = 0.8  # frame pixels, by which photos are blurred to look like guesses
_SEARCH_WEIGHT = 0.25  # of the photo in the search for patches, beside 1 for the sketch
_DETAIL_GAIN, _DETAIL_SIGMA = 0.3, 2  # of the portrait's detail, which is finer than these pixels
_INK_GAIN = 0.14  # how far the sketch's own lines darken that portrait
_RIM = 5  # frame pixels, the side of a square that keeps the detail inside the outline


def guided_photo(
    sketch: ParsedSketch, direction: Direction, request: Request, field: MWF, texture: float
) -> np.ndarray:
    """The photo of a sketch, as bytes in the frame.

    The patches are chosen to fit the sketch as well as the guess, so their errors partly cancel.
    The built-in style's photos have no look worth copying, so it gives the guide's grey portrait.
    """
    head = sketch.head
    if not has_studio(direction):
        return head.portrait
    guess = guess_photo(sketch.cleaned, direction)
    wanted = Stack([_as_two_channels(sketch.original, guess, direction)])
    solution = field.solve(wanted, _whole_pairs(direction), request.exclude)
    real = render(solution, direction.targets, request.stitch or field.stitch, feather=True)
    share = misfit_weight(to_grey(real), to_grey(guess)) * (texture * _PATCH_SHARE)
    # Both are soft, so some of the portrait's edges and strands are laid on them.
    lined = head.grey - _INK_GAIN * head.ink
    detail = (lined - blur(lined, _DETAIL_SIGMA)) * eroded(head.matte, _RIM) * 255
    change = (real - guess.astype(np.float32)).T * share.T + _DETAIL_GAIN * detail.T
    photo = to_bytes(guess + change.T)
    return photo if photo.ndim == 2 else with_white_teeth(photo, head)


def _as_two_channels(sketch: np.ndarray, photo: np.ndarray, direction: Direction) -> np.ndarray:
    """H×W×2 bytes, a sketch and its photo, in which patches of both are matched at once."""
    faint = cv2.convertScaleAbs(
        cv2.GaussianBlur(to_grey(photo), (0, 0), _SEARCH_SIGMA), alpha=_SEARCH_WEIGHT
    )
    return np.dstack([without_captions(direction.as_source(sketch, grey=True)), faint])


def _whole_pairs(direction: Direction) -> Exemplars:
    def build() -> Exemplars:
        pairs = zip(direction.sketches, direction.photos, strict=True)
        both = Stack([_as_two_channels(*pair, direction) for pair in pairs])
        return Exemplars(both, direction.target_stack)

    return direction.once("guided", build)
