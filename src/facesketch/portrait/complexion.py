"""How light to draw a person's skin, judged so that the photo's exposure drops out.

A small network sees the face with its brightness divided out. From what is left, such as the
highlights, the hue and the whites of the eyes, it says how bright such skin is in a usual photo.
"""

import numpy as np

from facesketch import assets
from facesketch.execution.network import load_network
from facesketch.faces.frame import Transform
from facesketch.faces.regions import Person
from facesketch.inputs.images import to_rgb
from facesketch.portrait.tone import BLACK_LEVEL, Light

FILE = "complexion.onnx"
SIDE, CROP_EYES = 48, np.array([[13.5, 14.0], [33.5, 14.0]])
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def complexion_input(crop: np.ndarray, skin: float) -> np.ndarray:
    """3×SIDE×SIDE, from an RGB crop whose lit skin has the grey level `skin`."""
    red, green, blue = np.log(crop / np.float32(skin) + 0.1).transpose(2, 0, 1)
    return np.array([3 * (red - green), 2 * green, 3 * (blue - green)])


def light_of(person: Person) -> Light:
    skin = float(person.skin @ LUMA)
    crop = to_rgb(Transform.fit(person.eyes, CROP_EYES).warp(person.face.image, (SIDE, SIDE)))
    planes = complexion_input(crop, skin)
    against_white = load_network(assets.FOLDER / FILE)(np.array([planes, planes[..., ::-1]]))[0]
    level = float(np.log(skin + BLACK_LEVEL))
    return Light(level, level - float(against_white.mean()))
