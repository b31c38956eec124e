"""A guided photo: the guide's guess, mixed with a blend of the style's own patches."""

import cv2
import numpy as np

from facesketch.faces.paper import without_captions
from facesketch.inputs.images import to_bytes, to_grey
from facesketch.portrait.filters import blur
from facesketch.portrait.guide import misfit_weight
from facesketch.portrait.photos.head import ParsedSketch
from facesketch.portrait.photos.studio import guess_photo, has_studio
from facesketch.portrait.photos.tones import with_white_teeth
from facesketch.synthesis.direction import Direction, Request
from facesketch.synthesis.exemplars import Exemplars
from facesketch.synthesis.mwf import MWF
from facesketch.synthesis.stack import Stack
from facesketch.synthesis.stitch import render

_BLUR = 0.8  # in frame pixels
_PATCHES, _DETAIL = 0.4, 0.3  # the patches' share, and that of the portrait's detail
_INK = 0.14  # how far the sketch's own lines darken that portrait


def guided_photo(
    sketch: ParsedSketch, direction: Direction, request: Request, field: MWF, texture: float
) -> np.ndarray:
    """The patches must fit the sketch too, so their errors partly cancel those of the guess.

    The built-in style's photos have no look worth copying, so it gives the guide's grey portrait.
    """
    head = sketch.head
    if not has_studio(direction):
        return head.portrait
    smooth = guess_photo(sketch.cleaned, direction)
    wanted = Stack([_side_by_side(sketch.original, smooth, direction)])
    solution = field.solve(wanted, _whole_pairs(direction), request.exclude)
    real = render(solution, direction.targets, request.stitch or field.stitch, feather=True)
    share = misfit_weight(to_grey(real), to_grey(smooth)) * (texture * _PATCHES)
    # Both are soft, so some of the portrait's edges and strands are laid on them.
    lined = head.grey - _INK * head.ink
    detail = (lined - blur(lined, 2)) * cv2.erode(head.matte, np.ones((5, 5))) * 255
    change = (real - smooth.astype(np.float32)).T * share.T + _DETAIL * detail.T
    photo = to_bytes(smooth + change.T)
    return photo if photo.ndim == 2 else with_white_teeth(photo, head)


def _side_by_side(sketch: np.ndarray, photo: np.ndarray, direction: Direction) -> np.ndarray:
    faint = cv2.convertScaleAbs(cv2.GaussianBlur(to_grey(photo), (0, 0), _BLUR), alpha=0.25)
    return np.dstack([without_captions(direction.as_source(sketch, grey=True)), faint])


def _whole_pairs(direction: Direction) -> Exemplars:
    def build() -> Exemplars:
        pairs = zip(direction.sketches, direction.photos, strict=True)
        both = Stack([_side_by_side(*pair, direction) for pair in pairs])
        return Exemplars(both, direction.target_stack)

    return direction.once("guided", build)
