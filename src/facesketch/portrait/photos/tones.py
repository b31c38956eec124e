"""Taking the skin tone out of a photo, and putting a witness's colours in."""

import cv2
import numpy as np
from PIL import ImageColor

from facesketch.inputs.images import is_grey, to_bytes, to_grey, to_rgb
from facesketch.portrait.filters import blur, mean_within, mix, ramp
from facesketch.portrait.guide import skin_colour
from facesketch.portrait.photos.colouring import HAIR_COLOURS
from facesketch.portrait.photos.head import SKIN_LEVEL, Head

# Lit skin of each Monk tone. The scale's swatches are flat paint, and a face in them looks waxen
# or, at the dark end, has no features. These are a little redder, and a little nearer the middle.
_LIT_SKIN = (
    *("#f8dfd1", "#f5d7c4", "#f2d1b8", "#e8c6a8", "#d6b292"),
    *("#a67e5e", "#866049", "#67493b", "#4d392f", "#3b2d26"),
)
_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
_LIT = 0.7  # the quantile of a face's grey levels that stands for its lit skin
_USUAL_CONTRAST = 0.27  # the deviation of a face's log grey levels
# How fast red, green and blue fall in a shadow. Light that has passed through skin is redder.
_FALL = np.array([0.86, 1.04, 1.12], np.float32)
# The change in the logs of red, green and blue for a unit of redness.
_LIP_TINT = np.array([0.5, -0.6, -0.3], np.float32)
_HAIR_CONTRAST = 0.36, 0.24  # the deviation of the log levels of black hair, and of fair hair
_STRANDS = 1.2  # how far the sketch's own strokes darken the hair
_FEWEST_HAIR_PIXELS = 40


def _face_levels(grey: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """The skin's pixels between the brows and the mouth, where the eyes are at the centre."""
    height, width = grey.shape
    middle = np.s_[height * 2 // 5 : height * 7 // 10, width // 3 : -width // 3]
    return grey[middle][skin[middle] >= skin[middle].max() / 2]


def toneless(photo: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """The photo in grey, 0 to 1, with its `skin` (0 to 1) at one level and contrast for everyone.

    The rest is only brought toward a usual exposure, so that teeth stay white and hair dark.
    """
    grey = (to_grey(photo) + np.float32(3)) / 258
    face = _face_levels(grey, skin)
    lit = np.quantile(face, _LIT)
    contrast = np.clip(_USUAL_CONTRAST / (np.log(face).std() + 0.01), 0.5, 1.4) ** 0.6
    even = SKIN_LEVEL * (grey / np.float32(lit)) ** np.float32(contrast)
    rest = grey * np.float32(min(SKIN_LEVEL / lit, 2.2) ** 0.7)
    return np.minimum(mix(rest, even, skin), 1)


def _through(table: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """H×W×3 floats, from grey bytes and the 256×3 colours that they stand for."""
    return cv2.LUT(to_rgb(grey), table.astype(np.float32)[:, None])


def _swatch(code: str) -> np.ndarray:
    return np.array(ImageColor.getrgb(code), np.float32) / 255


def _lit_level(grey: np.ndarray, head: Head) -> float:
    return max(float(np.quantile(_face_levels(grey, head.skin), _LIT)), 1) / 255


def with_plain_skin(photo: np.ndarray, head: Head) -> np.ndarray:
    """In grey, with the lit skin at `SKIN_LEVEL` however the sketch was shaded."""
    grey = to_grey(photo)
    gain = SKIN_LEVEL / _lit_level(grey, head)
    return to_bytes(grey * mix(1, gain, np.maximum(head.skin, head.whites)))


def with_white_teeth(photo: np.ndarray, head: Head) -> np.ndarray:
    """An RGB photo without the colour of lips or skin in what is light in its eyes and mouth."""
    grey = to_grey(photo)
    share = head.whites * ramp(grey / np.float32(255 * _lit_level(grey, head)), 0.5, 0.75)
    share *= ramp(head.grey, 0.8 * SKIN_LEVEL, SKIN_LEVEL)  # so that closed lips keep theirs
    return to_bytes(mix(photo.astype(np.float32), to_rgb(grey), share[..., None]))


def with_skin(photo: np.ndarray, head: Head, tone: int) -> np.ndarray:
    """In RGB, with the lit skin at the colour of this step of the Monk scale."""
    grey, colour = to_grey(photo), _swatch(_LIT_SKIN[tone - 1])
    lit, lightness = _lit_level(grey, head), float(colour.mean())
    shade = _LEVELS / lit
    # Fair skin is near the top of a photo's range, so it has less contrast than dark skin.
    table = colour * shade ** (_FALL * np.interp(lightness, [0.15, 0.9], [1.0, 1.1]))
    table = np.where(shade > 1, 1 - (1 - colour) * np.exp((colour - table) / (1 - colour)), table)
    # What the surface reflects is as bright on any skin, and so stands out on a dark one.
    table += 0.13 * (1 - lightness) ** 2 * (shade.clip(max=1.45) ** 4 - 0.6).clip(min=0)
    redness = head.redness
    if not is_grey(photo):  # its own lips may lie a little off the guide's
        relative = (photo + np.float32(10)) / (skin_colour(photo) + 9)
        redness = np.log(relative[..., 0] / relative[..., 1])
    redness = (redness - mean_within(redness, head.skin, 12)).clip(-0.015, 0.5)
    skin = _through(table, grey) * np.exp(redness[..., None] * _LIP_TINT)
    # Eyes and teeth follow the exposure a little. Beside skin a grey iris would look blue, so what
    # is dark in them takes some of the skin's warmth.
    exposure = (lightness / lit) ** (0.5 if lightness > lit else 0.12)
    warmth = np.interp(_LEVELS / lit, [0.6, 1.1], [0.55 if lightness < 0.6 else 1, 0.04])
    whites = _through(255 * _LEVELS * exposure * (colour / lightness) ** warmth, grey)
    photo = mix(to_rgb(photo).astype(np.float32), whites, head.whites[..., None])
    return to_bytes(mix(photo, skin * 255, _to_the_edge(head.skin, head)[..., None]))


def _to_the_edge(region: np.ndarray, head: Head) -> np.ndarray:
    """The region, spread over what is in doubt beside it, which would be left as a grey rim."""
    total = head.skin + head.hair + head.whites
    return region * np.minimum(head.matte / (total + 1e-3), 1.3)


def with_hair(photo: np.ndarray, head: Head, name: str) -> np.ndarray:
    """In RGB, with the hair's middle tone at the named colour. A bald head stays as it is."""
    grey, colour = to_grey(photo), _swatch(HAIR_COLOURS[name])
    solid = cv2.erode(ramp(head.hair, 0.6, 1), np.ones((4, 4)))
    if solid.sum() < _FEWEST_HAIR_PIXELS:
        return to_rgb(photo)
    # At its edge the hair is mixed with the wall or the skin, so its colour is taken from within.
    photo = to_rgb(photo).astype(np.float32)
    before = mix(mean_within(photo, solid, 3), photo, solid[..., None])
    shade = np.log(to_grey(before) + 12)
    shade += _STRANDS * (blur(head.ink, 2) - head.ink) * solid * shade[solid > 0].std()
    shade -= np.median(shade[solid > 0])
    contrast = np.float32(np.interp(colour.mean(), [0.1, 0.6], _HAIR_CONTRAST))
    shade = 0.8 * np.tanh(shade * min(contrast / (shade[solid > 0].std() + 0.01), 2.2) / 0.8)
    # Hair is paler where it gleams, and deeper in its shadows.
    after = 255 * (1 - (1 - colour) ** np.exp(shade * (1 + colour.mean()))[..., None])
    # Where the hair is much darker than what is beside it, a pixel's level shows its share of hair.
    rest = mean_within(grey.astype(np.float32), 1 - cv2.dilate(head.hair, np.ones((3, 3))), 3)
    gap = rest - to_grey(before)
    near = blur(cv2.dilate(head.hair, np.ones((3, 3))), 0.8)
    measured = np.maximum(((rest - grey) / np.maximum(gap, 1)).clip(0, 1) * near, solid)
    share = mix(head.hair, measured, ramp(gap, 20, 50))
    lightness = grey + share * (to_grey(after) - to_grey(before))
    tint = mix(photo - grey[..., None], after - to_grey(after)[..., None], share[..., None])
    return to_bytes(lightness[..., None] + tint)
