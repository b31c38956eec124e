"""How light a person's skin is, judged so that the photo's exposure drops out."""

import numpy as np

from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import EYE_PAIR
from facesketch.faces.regions import Person
from facesketch.inputs.images import to_grey
from facesketch.portrait.tone import BLACK_LEVEL, Light

_SAMPLED = 160  # pixels along the picture's side, among which its white is sought
_EYE_STRIP = np.array([[9.0, 3.0], [57.0, 3.0]]), (67, 7)  # where the eyes go, and its size


def clues(person: Person) -> np.ndarray:
    """Logs of ratios that a change of exposure leaves alone: the skin against the picture's white
    and against the whites of the eyes, and its blue against its red."""
    image, skin = person.face.image, float(person.skin @ [0.299, 0.587, 0.114])
    step = max(max(image.shape) // _SAMPLED, 1)
    white = np.quantile(to_grey(np.ascontiguousarray(image[::step, ::step])), 0.99)
    eyes, size = _EYE_STRIP
    strip = to_grey(Transform.fit(person.face.landmarks.points[EYE_PAIR], eyes).warp(image, size))
    sclera = np.quantile(np.hstack([strip[1:6, :19], strip[1:6, -19:]]), 0.9)
    return np.log([skin / (white + 1), skin / (sclera + 1), person.skin[2] / person.skin[0]])


def light_of(person: Person) -> Light:
    skin = float(np.log(person.skin @ [0.299, 0.587, 0.114] + BLACK_LEVEL))
    return Light(skin, skin - float(np.clip(clues(person) @ [0.6, 0.45, 0.3] - 0.1, -1.7, -0.1)))
