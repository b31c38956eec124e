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
SIDE, CROP_EYES = 48, np.array([[13.5, 14.0], [33.5, 14.0]])
# Logs of lit skin's ratio to white: the median person's in a well exposed photo, and the extremes.
USUAL, _DARKEST, _LIGHTEST = -0.45, -1.4, -0.15
# Of the network's judgement, and of the skin against the brightest part of the picture.
_WEIGHTS, _USUAL_CLUES = np.array([1.0, 0.4]), np.array([USUAL, -0.3])
_FEATURES = np.s_[9:42, 9:39]  # of the crop
# The usual log of the skin's ratio to the darkest of those, and the most that one is stretched.
_USUAL_DEPTH, _MOST_CONTRAST = 1.25, 1.7
_SAMPLED = 160  # pixels along the picture's side, among which that part is sought


def complexion_input(crop: np.ndarray, skin: float) -> np.ndarray:
    """3×SIDE×SIDE, from an RGB crop whose lit skin has the grey level `skin`."""
    red, green, blue = np.log(crop / np.float32(skin) + 0.1).transpose(2, 0, 1)
    return np.array([3 * (red - green), 2 * green, 3 * (blue - green)])


def light_of(person: Person) -> Light:
    skin = float(person.skin @ LUMA)
    crop = person.view(Transform.fit(person.eyes, CROP_EYES), (SIDE, SIDE))
    planes = complexion_input(crop, skin)
    judged = load_network(assets.FOLDER / FILE)(np.array([planes, planes[..., ::-1]]))[0].mean()
    step = max(max(person.face.image.shape[:2]) // _SAMPLED, 1)
    brightest = np.quantile(to_grey(person.face.image[::step, ::step]), 0.995)
    clues = np.array([judged, max(np.log(skin / (brightest + 1)), _DARKEST)])
    against_white = np.clip(USUAL + _WEIGHTS @ (clues - _USUAL_CLUES), _DARKEST, _LIGHTEST)
    level = float(np.log(skin + BLACK_LEVEL))
    depth = level - np.log(np.quantile(crop[_FEATURES] @ LUMA, 0.02) + BLACK_LEVEL)
    contrast = np.clip(_USUAL_DEPTH / max(depth, 0.1), 1, _MOST_CONTRAST)
    return Light(level, level - float(against_white), float(contrast))
