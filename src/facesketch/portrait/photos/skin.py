"""Taking the skin tone out of a photo, and putting a witness's skin tone in.

Photos are bytes, grey or RGB. A "level" is a grey level from 0 to 1, and a colour's "lightness" is
the mean of its three levels. A curve is a list of inputs and one of outputs, for `np.interp`.
"""

import cv2
import numpy as np

from facesketch.inputs.images import is_grey, to_bytes, to_grey, to_rgb
from facesketch.portrait.filters import mean_within, mix, ramp
from facesketch.portrait.guide import skin_colour
from facesketch.portrait.photos.colouring import swatch
from facesketch.portrait.photos.head import SKIN_LEVEL, Head

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
_LIT_QUANTILE = 0.7  # of a face's levels, which stands for its lit skin

# For `toneless`. A power below 1 makes only part of a correction.
_BLACK_LEVEL = 3  # of 255, added before taking logs
_USUAL_CONTRAST = 0.27  # the deviation of a face's log levels
_CONTRAST_LIMITS, _CONTRAST_POWER = (0.5, 1.4), 0.6  # of the gain that would give a face that
_MOST_EXPOSURE, _EXPOSURE_POWER = 2.2, 0.7  # of the gain for what is not skin

# Ramps that tell teeth and the whites of the eyes, as shares of the lit skin's level.
_PALE_IN_PHOTO, _PALE_IN_GUESS = (0.5, 0.75), (0.8 * SKIN_LEVEL, SKIN_LEVEL)

# Lit skin of each Monk tone. The scale's swatches are flat paint, and a face in them looks waxen
# or, at the dark end, has no features. These are a little redder, and a little nearer the middle.
_LIT_SKIN = (
    *("#f8dfd1", "#f5d7c4", "#f2d1b8", "#e8c6a8", "#d6b292"),
    *("#a67e5e", "#866049", "#67493b", "#4d392f", "#3b2d26"),
)
# How fast red, green and blue fall in a shadow. Light that has passed through skin is redder.
_SHADOW_GAMMAS = np.array([0.86, 1.04, 1.12], np.float32)
_GAMMA_BY_LIGHTNESS = [0.15, 0.9], [1.0, 1.1]  # a curve, for a factor on those
# A highlight's level is gain × (shade to this power − threshold), for shades up to the last number.
_SHINE_GAIN, _SHINE_POWER, _SHINE_THRESHOLD, _BRIGHTEST_SHADE = 0.13, 4, 0.6, 1.45

# The change in the logs of red, green and blue for a unit of `Head.redness`.
_LIP_TINT = np.array([0.5, -0.6, -0.3], np.float32)
_REDNESS_BLACK_LEVEL = 10  # of 255, added before taking logs
_REDNESS_SIGMA, _REDNESS_LIMITS = 12, (-0.015, 0.5)  # pixels; it is taken against the skin nearby

# The powers of the skin's change in level, by which eyes and teeth brighten and darken with it.
_WHITES_BRIGHTEN, _WHITES_DARKEN = 0.5, 0.12
_IRIS_AND_WHITE = 0.6, 1.1  # shares of the lit skin's level
# How much of the skin's hue they take: an iris in dark skin, one in fair skin, and a white.
_DARK_IRIS_WARMTH, _FAIR_IRIS_WARMTH, _WHITE_WARMTH = 0.55, 1, 0.04
_FAIR_LIGHTNESS = 0.6
_MOST_SPREAD = 1.3  # the factor by which the skin's share of a pixel may grow at its edge


def toneless(photo: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """The photo's H×W levels, with its skin at one level and one contrast for everyone.

    `skin` is an H×W mask from 0 to 1. The rest is only brought toward a usual exposure, so that
    teeth stay white and hair dark.
    """
    grey = (to_grey(photo) + np.float32(_BLACK_LEVEL)) / (255 + _BLACK_LEVEL)
    face = _face_pixels(grey, skin)
    lit = np.quantile(face, _LIT_QUANTILE)
    contrast = np.clip(_USUAL_CONTRAST / (np.log(face).std() + 0.01), *_CONTRAST_LIMITS)
    even = SKIN_LEVEL * (grey / np.float32(lit)) ** np.float32(contrast**_CONTRAST_POWER)
    rest = grey * np.float32(min(SKIN_LEVEL / lit, _MOST_EXPOSURE) ** _EXPOSURE_POWER)
    return np.minimum(mix(rest, even, skin), 1)


def with_plain_skin(photo: np.ndarray, head: Head) -> np.ndarray:
    """In grey, with the lit skin at `SKIN_LEVEL` however the sketch was shaded."""
    grey = to_grey(photo)
    gain = SKIN_LEVEL / _lit_level(grey, head)
    return to_bytes(grey * mix(1, gain, np.maximum(head.skin, head.whites)))


def with_white_teeth(photo: np.ndarray, head: Head) -> np.ndarray:
    """An RGB photo with any colour taken out of its teeth and the whites of its eyes."""
    grey = to_grey(photo)
    share = head.whites * ramp(grey / np.float32(255 * _lit_level(grey, head)), *_PALE_IN_PHOTO)
    share *= ramp(head.grey, *_PALE_IN_GUESS)  # so that closed lips keep their colour
    return to_bytes(mix(photo.astype(np.float32), to_rgb(grey), share[..., None]))


def with_skin(photo: np.ndarray, head: Head, tone: int) -> np.ndarray:
    """In RGB, with the lit skin at the colour of this step of the Monk scale."""
    grey, colour = to_grey(photo), swatch(_LIT_SKIN[tone - 1])
    lit = _lit_level(grey, head)
    skin = _look_up(_skin_table(colour, lit), grey) * np.exp(_redness(photo, head) * _LIP_TINT)
    whites = _look_up(_whites_table(colour, lit), grey)
    photo = mix(to_rgb(photo).astype(np.float32), whites, head.whites[..., None])
    # The skin spreads over unlabelled pixels beside it, which would be left as a grey rim.
    labelled = head.skin + head.hair + head.whites
    share = head.skin * np.minimum(head.matte / (labelled + 1e-3), _MOST_SPREAD)
    return to_bytes(mix(photo, skin * 255, share[..., None]))


def _skin_table(colour: np.ndarray, lit: float) -> np.ndarray:
    """256×3: the skin's RGB levels for each grey byte, where the level `lit` becomes `colour`."""
    shade, lightness = _LEVELS / lit, float(colour.mean())
    table = colour * shade ** (_SHADOW_GAMMAS * np.interp(lightness, *_GAMMA_BY_LIGHTNESS))
    # Above the lit skin it nears white smoothly, and is never clipped.
    table = np.where(shade > 1, 1 - (1 - colour) * np.exp((colour - table) / (1 - colour)), table)
    # What the surface reflects is as bright on any skin, and so stands out on a dark one.
    shine = (shade.clip(max=_BRIGHTEST_SHADE) ** _SHINE_POWER - _SHINE_THRESHOLD).clip(min=0)
    return table + _SHINE_GAIN * (1 - lightness) ** 2 * shine


def _whites_table(colour: np.ndarray, lit: float) -> np.ndarray:
    """256×3: the RGB of eyes and teeth, from 0 to 255, for each grey byte.

    Beside skin a grey iris would look blue, so what is dark in them takes some of the skin's hue.
    """
    lightness = float(colour.mean())
    exposure = (lightness / lit) ** (_WHITES_BRIGHTEN if lightness > lit else _WHITES_DARKEN)
    iris_warmth = _DARK_IRIS_WARMTH if lightness < _FAIR_LIGHTNESS else _FAIR_IRIS_WARMTH
    warmth = np.interp(_LEVELS / lit, _IRIS_AND_WHITE, [iris_warmth, _WHITE_WARMTH])
    return 255 * _LEVELS * exposure * (colour / lightness) ** warmth


def _redness(photo: np.ndarray, head: Head) -> np.ndarray:
    """H×W×1: the log of red over green, against the skin nearby. It is high on the lips."""
    redness = head.redness
    if not is_grey(photo):  # its own lips may lie a little off the guide's
        skin = skin_colour(photo) + (_REDNESS_BLACK_LEVEL - 1)  # which counts from 1 already
        relative = (photo + np.float32(_REDNESS_BLACK_LEVEL)) / skin
        redness = np.log(relative[..., 0] / relative[..., 1])
    redness = redness - mean_within(redness, head.skin, _REDNESS_SIGMA)
    return redness.clip(*_REDNESS_LIMITS)[..., None]


def _face_pixels(grey: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """The skin's pixels between the brows and the mouth, where the eyes are at the centre."""
    height, width = grey.shape
    middle = np.s_[height * 2 // 5 : height * 7 // 10, width // 3 : -width // 3]
    return grey[middle][skin[middle] >= skin[middle].max() / 2]


def _lit_level(grey: np.ndarray, head: Head) -> float:
    return max(float(np.quantile(_face_pixels(grey, head.skin), _LIT_QUANTILE)), 1) / 255


def _look_up(table: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """H×W×3 floats, from grey bytes and the 256×3 colours that they stand for."""
    return cv2.LUT(to_rgb(grey), table.astype(np.float32)[:, None])
