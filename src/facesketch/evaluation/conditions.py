"""Simulated changes to faces: other light, worse pictures, and parts hidden.

A `Change` takes a uint8 image in the 200×250 frame and returns one like it; positions are in the
frame's pixels. The obstructions at the end take a `Face` in its own image instead.
"""

from collections.abc import Callable

import cv2
import numpy as np

from facesketch.faces.face import Face
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.faces.landmarks import JAW, MOUTH, NOSE_BASE, face_mask, fill_hull, pair
from facesketch.faces.paper import stretch_contrast
from facesketch.inputs.images import Encoded, encode_image, read_image, to_bytes, to_rgb

type Change = Callable[[np.ndarray], np.ndarray]
_MASK_COLOURS = (150, 190, 225), (240, 240, 240), (25, 25, 25)  # light blue, white and black
_PAINT = 200.0  # the grey level that hides the face, or all but the face
_FOREHEAD, _FACE_MARGIN = 10, 4  # pixels above the brows, and around the landmarks
_NOISE = 12  # its standard deviation in grey levels
_FAX_THRESHOLD = 185  # the grey level above which a fax is white


def _multiplied(image: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return to_bytes(image * (gain if image.ndim == 2 else gain[..., None]))


def _painted(image: np.ndarray, mask: np.ndarray, paint: np.ndarray | float) -> np.ndarray:
    """The image with `paint` wherever the H×W `mask` is set, and a soft edge between them."""
    alpha = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1)
    alpha = alpha if image.ndim == 2 else alpha[..., None]
    return to_bytes(image + alpha * (paint - image.astype(float)))


def dark(photo: np.ndarray) -> np.ndarray:
    return to_bytes(photo * 0.4)


def lit_from_left(photo: np.ndarray) -> np.ndarray:
    """The light falls from 110% to 30% across the face."""
    return _multiplied(photo, np.interp(np.arange(WIDTH), [50, 150], [1.1, 0.3])[None])


def tinted(photo: np.ndarray) -> np.ndarray:
    """An orange cast, as under a tungsten lamp."""
    return to_bytes(photo * np.array([1.0, 0.8, 0.55]))


def cluttered(photo: np.ndarray) -> np.ndarray:
    """CUHK's blue wall, replaced by tiles of random colours and sizes."""
    rng = np.random.default_rng(int(photo.sum()))
    tiles = [rng.uniform(0, 255, (count, count, 3)) for count in (5, 17)]
    wide, fine = (
        cv2.resize(one, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST) for one in tiles
    )
    red, _, blue = photo.transpose(2, 0, 1).astype(int)
    wall = (blue > red + 25) & (blue > 110)
    return _painted(photo, wall, 0.65 * wide + 0.35 * fine)


def sunglasses(photo: np.ndarray) -> np.ndarray:
    lenses = np.zeros((HEIGHT, WIDTH), np.uint8)
    for x in (73, 127):
        cv2.ellipse(lenses, (x, 127), (24, 16), 0, 0, 360, 1, -1)
    lenses[119:123, 45:155] = 1
    return _painted(photo, lenses, 20.0)


def scarf(photo: np.ndarray) -> np.ndarray:
    cloth = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.ellipse(cloth, (100, 225), (85, 58), 0, 0, 360, 1, -1)
    return _painted(photo, cloth, 45.0)


def blurred(image: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), 2)


def small(image: np.ndarray) -> np.ndarray:
    """The eyes 17 pixels apart."""
    reduced = cv2.resize(image, (WIDTH // 3, HEIGHT // 3), interpolation=cv2.INTER_AREA)
    return cv2.resize(reduced, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def noisy(image: np.ndarray) -> np.ndarray:
    return to_bytes(image + np.random.default_rng(int(image.sum())).normal(0, _NOISE, image.shape))


def compressed(image: np.ndarray) -> np.ndarray:
    return read_image(Encoded("a JPEG", encode_image(image, ".jpg", quality=12)))


def faint(sketch: np.ndarray) -> np.ndarray:
    """A quarter of the contrast, on grey paper."""
    return to_bytes(150 + sketch * 0.25)


def faxed(sketch: np.ndarray) -> np.ndarray:
    """Reduced to black and white."""
    return np.where(stretch_contrast(sketch) > _FAX_THRESHOLD, 255, 0).astype(np.uint8)


def _face_region(image: np.ndarray) -> np.ndarray:
    """H×W, 1 inside the outline from above the brows to the chin."""
    inside = face_mask(Face(image).frame_landmarks, (WIDTH, HEIGHT), _FOREHEAD)
    return cv2.dilate(inside, np.ones((2 * _FACE_MARGIN + 1,) * 2))


def face_only(image: np.ndarray) -> np.ndarray:
    """Hair, ears, clothes and background painted over."""
    return _painted(image, 1 - _face_region(image), _PAINT)


def without_face(image: np.ndarray) -> np.ndarray:
    return _painted(image, _face_region(image), _PAINT)


def with_a_mask(face: Face) -> tuple[np.ndarray, np.ndarray]:
    """The whole image with a plain mask painted from the nose to the chin, and the true eyes."""
    points = face.landmarks.points
    outline = np.vstack([points[JAW], (face.eyes.mean(axis=0) + points[NOSE_BASE]) / 2])
    shade = _MASK_COLOURS[int(face.image.sum()) % len(_MASK_COLOURS)]
    painted = to_rgb(face.image).copy()
    return fill_hull(painted, outline, shade), face.eyes


def cut_at_the_eye(face: Face) -> tuple[np.ndarray, np.ndarray]:
    """The picture ends at the outer corner of the left eye."""
    edge = max(int(face.landmarks.points[pair("eye outer")[0], 0]), 0)
    return face.image[:, edge:], face.eyes - [edge, 0]


def cut_at_the_mouth(face: Face) -> tuple[np.ndarray, np.ndarray]:
    return face.image[: int(face.landmarks.points[MOUTH, 1])], face.eyes


def cut_at_the_brows(face: Face) -> tuple[np.ndarray, np.ndarray]:
    edge = max(int(face.landmarks.points[:, 1].min()), 0)
    return face.image[edge:], face.eyes - [0, edge]


# Each returns the changed image, and the true eyes in it as 2×2 (x, y).
OBSTRUCTIONS = {
    "a painted mask": with_a_mask,
    "cut at the eye": cut_at_the_eye,
    "cut at the brows": cut_at_the_brows,
    "cut at the mouth": cut_at_the_mouth,
}
