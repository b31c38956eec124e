"""How light to draw a person's skin, judged so that the photo's exposure drops out.

A small network sees the face with its brightness divided out. From what is left, such as the
highlights, the hue and the whites of the eyes, it says how bright such skin is in a usual photo.
The picture's brightest part, which is often something white, is a second clue.
"""

import numpy as np

from facesketch import assets
from facesketch.execution.network import load_network
from facesketch.faces.frame import Transform
from facesketch.faces.parser import LUMA
from facesketch.faces.regions import Person
from facesketch.inputs.images import to_grey
from facesketch.portrait.tone import BLACK_LEVEL, Light

FILE = "complexion.onnx"
SIDE, CROP_EYES = 48, np.array([[13.5, 14.0], [33.5, 14.0]])  # of the network's crop, in pixels
_FEATURES = np.s_[9:42, 9:39]  # of the crop: the brows, eyes and mouth
_RATIO_FLOOR, _HUE_GAIN, _TONE_GAIN = 0.1, 3, 2  # the network was trained on these

# Logs of lit skin's ratio to white: the median person's in a well exposed photo, and the extremes.
USUAL, _DARKEST, _LIGHTEST = -0.45, -1.4, -0.15
# For the two clues: the network's answer, and the skin against the picture's brightest part.
_CLUE_WEIGHTS, _USUAL_CLUES = np.array([1.0, 0.4]), np.array([USUAL, -0.3])
_SAMPLED_SIDE = 160  # pixels along the picture's side, among which its brightest part is sought
_BRIGHTEST_QUANTILE, _DARKEST_QUANTILE = 0.995, 0.02

# A face's depth is the log of its skin's ratio to its darkest features. Haze makes it small.
_USUAL_DEPTH, _LEAST_DEPTH = 1.25, 0.1
_MOST_CONTRAST = 1.7  # the largest factor by which a hazy face's depth is stretched


def complexion_input(crop: np.ndarray, skin: float) -> np.ndarray:
    """3×SIDE×SIDE, from an RGB crop whose lit skin has the grey level `skin`."""
    red, green, blue = np.log(crop / np.float32(skin) + _RATIO_FLOOR).transpose(2, 0, 1)
    return np.array([_HUE_GAIN * (red - green), _TONE_GAIN * green, _HUE_GAIN * (blue - green)])


def light_of(person: Person) -> Light:
    """The grey levels that stand for lit skin and for white on this person."""
    skin, image = float(person.skin @ LUMA), person.face.image
    crop = person.view(Transform.fit(person.eyes, CROP_EYES), (SIDE, SIDE))
    planes = complexion_input(crop, skin)
    judged = load_network(assets.FOLDER / FILE)(np.array([planes, planes[..., ::-1]]))[0].mean()

    step = max(max(image.shape[:2]) // _SAMPLED_SIDE, 1)
    brightest = np.quantile(to_grey(image[::step, ::step]), _BRIGHTEST_QUANTILE)
    clues = np.array([judged, max(np.log(skin / (brightest + 1)), _DARKEST)])
    against_white = np.clip(USUAL + _CLUE_WEIGHTS @ (clues - _USUAL_CLUES), _DARKEST, _LIGHTEST)

    log_skin = float(np.log(skin + BLACK_LEVEL))
    depth = log_skin - np.log(np.quantile(crop[_FEATURES] @ LUMA, _DARKEST_QUANTILE) + BLACK_LEVEL)
    contrast = np.clip(_USUAL_DEPTH / max(depth, _LEAST_DEPTH), 1, _MOST_CONTRAST)
    return Light(log_skin, log_skin - float(against_white), float(contrast))
