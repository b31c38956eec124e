"""The synthetic photo of one sketched head, by any method.

A sketch does not show the colour of skin: an artist's shading says as much about their hand, and
about the light on the paper. So colours come from the witness, or from a style's own photos,
whose light, colours and background are called its "studio". The built-in style has none, and leaves
grey whatever the witness did not give.
"""

import numpy as np

from facesketch.errors import Message, Remedy
from facesketch.execution.threads import each
from facesketch.faces.face import Face
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.inputs.images import to_bytes, to_rgb
from facesketch.portrait.filters import blur, mix, ramp, resized
from facesketch.portrait.guided import Guided
from facesketch.portrait.photos.colouring import Colouring
from facesketch.portrait.photos.hair import with_hair
from facesketch.portrait.photos.head import WALL, Head, parse_sketch
from facesketch.portrait.photos.sharpening import sharpened
from facesketch.portrait.photos.skin import toneless, with_plain_skin, with_skin
from facesketch.portrait.photos.studio import has_studio
from facesketch.synthesis.direction import Direction, Method, Request

_SHARPENED_FROM = 1.25  # times the frame's size
_EDGE_SIGMA, _EDGE_FADE = 6, (0.7, 1)  # frame pixels, and a ramp, where the sketch's image ends
_NO_SKIN = Message(
    "the photo is grey, and its skin is the same middle grey for everyone, because a sketch's "
    "shading does not show skin colour",
    remedy=Remedy.GIVE_SKIN,
)
_NO_SKIN_BUT_HAIR = Message(
    "the skin is left the same middle grey as for everyone, because a sketch's shading does not "
    "show skin colour",
    remedy=Remedy.GIVE_SKIN,
)
_NO_HAIR = Message(
    "the hair is left without colour, and only as dark as it was drawn", remedy=Remedy.GIVE_HAIR
)


def synthetic_photo(
    face: Face,
    scale: float,
    direction: Direction,
    method: Method,
    request: Request,
    colouring: Colouring,
) -> tuple[np.ndarray, str]:
    """The head in the frame at `scale` times its size, and a remark for the user, or "".

    The pixels are uint8, and RGB unless the style's photos are grey and no colour was asked for.
    """
    size = max(round(WIDTH * scale), 1), max(round(HEIGHT * scale), 1)
    sketch, is_builtin = face.as_sketch(), not has_studio(direction)
    sharpen = scale > _SHARPENED_FROM and not method.patches_only
    if method.patches_only and not is_builtin and colouring == Colouring():
        # This way, no built-in weight shapes the photo.
        return resized(method.draw(sketch, direction, request), size), ""
    parsed = parse_sketch(sketch)
    if isinstance(method, Guided):
        photo = method.photo(parsed, direction, request)
    elif is_builtin and method.patches_only:
        photo = method.draw(parsed.cleaned, _without_tones(direction), request)
    else:
        photo = method.draw(sketch, direction, request)
    head = parsed.head
    if is_builtin:
        photo = with_plain_skin(photo, head)
    if colouring.skin:
        photo = with_skin(photo, head, colouring.skin)
    if colouring.hair:
        photo = with_hair(photo, head, colouring.hair)
    if is_builtin:
        photo = _fading_at_the_edge(photo, face, head)
    photo = resized(sharpened(photo, head) if sharpen else photo, size)
    return (to_rgb(photo), _remark(colouring)) if is_builtin else (photo, "")


def _fading_at_the_edge(photo: np.ndarray, face: Face, head: Head) -> np.ndarray:
    """Where the sketch ends inside the frame, the person fades into the wall."""
    inside = face.transform.covered(face.image.shape[1::-1], (WIDTH, HEIGHT))
    share = ramp(blur(inside, _EDGE_SIGMA), *_EDGE_FADE) ** 2 * head.bottom_fade
    return to_bytes(mix(WALL * 255, photo, share if photo.ndim == 2 else share[..., None]))


def _remark(colouring: Colouring) -> str:
    if colouring.skin:
        return "" if colouring.hair else _NO_HAIR
    return _NO_SKIN_BUT_HAIR if colouring.hair else _NO_SKIN


def _without_tones(direction: Direction) -> Direction:
    """The starter pairs with everybody's skin alike, or the patches would bring their own tones."""

    def plain_pair(number: int) -> tuple[np.ndarray, np.ndarray]:
        _, sketch, head = parse_sketch(direction.sketches[number])
        # Where the mask overshoots a dark face, the wall would be brightened into a halo.
        grey = np.minimum(toneless(direction.photos[number], head.skin), WALL)
        return to_bytes(mix(WALL, grey, head.matte) * 255), sketch

    def build() -> Direction:
        photos, sketches = zip(*each(plain_pair, range(len(direction.photos))), strict=True)
        return Direction(np.array(photos), np.array(sketches), to_sketch=False)

    return direction.once("without tones", build)
