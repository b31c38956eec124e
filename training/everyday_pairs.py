"""FS2K's everyday photos and their drawings, as examples for the sketch guide.

Each of FS2K's three styles has a plane of its own in the guide. Those planes learn from the person
alone, so they draw any edge that they are shown, and the parser decides what belongs to the person.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.faces.frame import EYES, Transform
from facesketch.faces.morph import flow_between, pixel_grid, sample
from facesketch.faces.paper import stretch_contrast
from facesketch.fine_tuning import augment
from facesketch.fine_tuning.losses import edge_loss, ssim_loss
from facesketch.fine_tuning.sketch_views import direction_target
from facesketch.inputs.images import read_image, to_bytes, to_grey, to_rgb
from facesketch.portrait.filters import dilated
from facesketch.portrait.guide import (
    DIRECTION,
    FIRST_ARTIST,
    LINES,
    MATTE,
    PADDED,
    photo_input,
    skin_colour,
)
from training.faces import eyes_in_file, people_label

EYE_DISTANCES = 46, 76  # the range, in pixels, at which the guide is shown these faces
_SMUDGE = 0.07  # marks lighter than this share of black are dirt on the paper
_PAPER_WINDOW, _PAPER_BLUR = 21, 31  # pixels, over which the paper's own brightness is found
_LINE_GAIN, _FLOW_SIGMA = 1.5, 2.5  # the network's lines are darkened for the flow; pixels
# The weights of the loss's terms.
_LINES_L2, _LINES_EDGES, _LINES_SSIM, _MATTE_L1, _DIRECTION_L2 = 14, 2, 0.4, 0.4, 4


@dataclass
class EverydayPair:
    """uint8 images in register, at the photo's own size."""

    photo: np.ndarray
    drawing: np.ndarray
    registered: np.ndarray  # the drawing, warped onto the photo's shapes
    person: np.ndarray  # as `label_people.py` gives it
    eyes: np.ndarray
    skin: np.ndarray  # its colour
    style: int

    def register(self, lines):
        """Warp the drawing onto `lines`, the network's drawing of the photo."""
        darker = to_bytes(255 - _LINE_GAIN * (255.0 - lines))
        grid = pixel_grid(*lines.shape[::-1])
        self.registered = sample(
            self.drawing, grid + flow_between(darker, self.drawing, _FLOW_SIGMA)
        )


def everyday_pairs(data, faces, *, validation):
    pairs = []
    for row in faces.rows[faces.where(validation=validation, drawn=True, sources=("fs2k",))]:
        file = faces.rows["file"][row["photo"]]
        photo, drawing = to_rgb(read_image(data / file)), to_grey(read_image(data / row["file"]))
        paper = cv2.blur(dilated(drawing, _PAPER_WINDOW), (_PAPER_BLUR, _PAPER_BLUR))
        ink = 1 - stretch_contrast(cv2.divide(drawing, paper, scale=255)) / np.float32(255)
        drawing = to_bytes(255 * (1 - np.maximum(ink - _SMUDGE, 0) / (1 - _SMUDGE)))
        eyes = eyes_in_file(row)
        skin = skin_colour(Transform.fit(eyes, EYES).warp(photo))
        person = people_label(file)
        pairs.append(EverydayPair(photo, drawing, drawing, person, eyes, skin, row["style"]))
    return pairs


def training_view(rng, pair):
    """An input, the planes wanted of it and their weights, as in `sketch_views.training_view`."""
    size = np.linalg.norm(pair.eyes[1] - pair.eyes[0])
    scale = rng.uniform(*EYE_DISTANCES) / size
    middle = pair.eyes.mean(axis=0) + rng.normal([0, 0.4], [0.2, 0.25]) * size
    matrix = cv2.getRotationMatrix2D(middle.tolist(), rng.normal(0, 7), scale)
    matrix[:, 2] += np.array(PADDED[::-1]) / 2 - middle
    step = rng.choice([-1, 1])

    def view(image, flags=cv2.INTER_LINEAR, border=cv2.BORDER_REPLICATE):
        seen = cv2.warpAffine(image, matrix, PADDED[::-1], flags=flags, borderMode=border)
        return seen[:, ::step] * np.float32(1 / 255)

    photo, drawing = (view(one, cv2.INTER_CUBIC) for one in (pair.photo, pair.registered))
    person = view(pair.person)
    known = view(np.full_like(pair.person, 255), cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
    if rng.random() < 0.2:
        photo = augment.relight(rng, photo, 0.7)
    if rng.random() < 0.5:
        photo = augment.badly_exposed(rng, photo)
    photo = to_bytes(photo * 255)
    # The guide measures the skin where the face is, which here is not the middle.
    x, y = (pair.eyes.mean(axis=0) @ matrix[:, :2].T + matrix[:, 2]).astype(int)
    x = x if step > 0 else PADDED[1] - 1 - x
    skin = skin_colour(cv2.getRectSubPix(photo, (96, 96), (int(x), int(y))))
    near = cv2.dilate(np.float32(person > 0.25), np.ones((7, 7))) * known
    sure = np.float32(np.abs(person - 0.5) > 0.4) * known
    wanted = np.stack([drawing, drawing, person, *direction_target(drawing)])
    return photo_input(photo, skin), wanted, np.stack([near, near, sure, near, near])


def loss(planes, wanted, weights, styles):
    """Mostly squared, since a thin line that is uncertain would otherwise be left out."""
    predicted = planes[range(len(styles)), [FIRST_ARTIST + style for style in styles]]
    target = wanted[:, LINES]
    lines = _LINES_L2 * (predicted - target).square() + _LINES_EDGES * edge_loss(predicted, target)
    lines = (lines + _LINES_SSIM * ssim_loss(predicted, target)) * weights[:, LINES]
    matte = (planes[:, MATTE] - wanted[:, MATTE]).abs() * weights[:, MATTE]
    angles = (planes[:, DIRECTION] - wanted[:, DIRECTION]).square() * weights[:, DIRECTION]
    return lines.mean() + _MATTE_L1 * matte.mean() + _DIRECTION_L2 * angles.mean()
