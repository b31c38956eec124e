"""The photo guide's examples: real pairs, and CelebAMask-HQ's photos with model-drawn sketches.

Each is cut to a canvas that holds the frame at its centre. They are made once, and kept in
`checkpoints/photo-examples.npy`.
"""

import cv2
import numpy as np
from PIL import Image

from facesketch.execution.progress import track
from facesketch.faces import arcface
from facesketch.faces.frame import EYES, HEIGHT, WIDTH, Transform
from facesketch.faces.landmarks import EYE_OUTLINES, frontal_eyes
from facesketch.faces.morph import flow_between, morph, pixel_grid, sample
from facesketch.faces.paper import PAPER, paper_grey, stretch_contrast
from facesketch.fine_tuning.photo_loss import studio_target
from facesketch.inputs.images import read_image, to_bytes, to_grey, to_rgb
from facesketch.portrait.filters import mix
from facesketch.portrait.guide import skin_colour
from facesketch.portrait.photos.head import WALL
from facesketch.portrait.photos.skin import toneless
from training.faces import Faces
from training.photo_regions import (
    BACKGROUND,
    FROM_CELEBAMASK,
    HAIR,
    SKIN,
    UNKNOWN,
    WHITES,
    trained_labeller,
)
from training.script import CHECKPOINTS
from training.silhouette import silhouette
from training.sketcher import CAREFUL, load_sketcher

SIZE = (224, 288)
MARGIN = (np.array(SIZE) - [WIDTH, HEIGHT]) // 2
REDNESS_RANGE = 2  # the redness that a byte spans, about its middle
_FILE = CHECKPOINTS / "photo-examples.npy"
_MODEL_DRAWN = 3000
_SKETCHER_SIZE = (176, 224)  # of the canvas, at which a face is about as large as it learnt them
_STIFFNESS = 0.004  # of the morphs between a photo's landmarks and its sketch's
_FLOW_SIGMA, _LONGEST_FLOW = 4, 8  # pixels
_PHOTO_GAIN = 1.4  # it makes a photo about as light as a sketch, for the flow between them
_OUTLINE_SLACK, _CUFSF_OUTLINE_SLACK = 13, 25  # pixels across the band in which an outline may lie
_SKETCHER_WALL = 0.85  # the level of the wall behind a photo that is to be drawn
_FIELDS = [
    ("source", "U12"),
    ("row", int),  # the photo's, in `Faces`
    ("validation", bool),
    ("five", "f4", (5, 2)),  # ArcFace's points in the sketch
    ("sketch", "u1", SIZE[::-1]),
    ("studio", "u1", (*SIZE[::-1], 4)),  # red, green, blue and matte, in the sitter's own shapes
    ("portrait", "u1", (*SIZE[::-1], 2)),  # grey and matte, warped to the sketch's shapes
    ("regions", "u1", (*SIZE[::-1], 4)),  # redness, skin, hair and whites, warped likewise
    ("sitter", "u1", (arcface.SIDE,) * 2),  # ArcFace's crop of the portrait before it was warped
]


def placed(row):
    """The transform from a face's file to the canvas, and its landmarks there."""
    points = Transform(row["to_canvas"]).inverse(row["points"])
    eyes = points[:2] if row["source"] in ("cufs", "cufsf") else frontal_eyes(points)
    to_canvas = Transform.fit(EYES if row["source"] == "cufs" else eyes, EYES + MARGIN)
    return to_canvas, to_canvas(points)


def _celebamask_regions(data, row, to_canvas):
    path = data / row["file"].replace("photos", "masks")
    with Image.open(path.with_suffix(".png")) as mask:  # its palette indices are the labels
        labels = FROM_CELEBAMASK[np.asarray(mask)]
    return cv2.warpAffine(
        labels, to_canvas.matrix, SIZE, flags=cv2.INTER_NEAREST, borderValue=UNKNOWN
    )


def _with_eyes(labels, points):
    """The masks leave out eyes behind glasses, so those come from the landmarks."""
    for eye in points[EYE_OUTLINES]:
        cv2.fillConvexPoly(labels, np.rint(eye).astype(np.int32), WHITES)
    return labels


def _targets(photo, shares):
    """The studio's four planes and the portrait's six, as bytes."""
    colour, matte = skin_colour(photo), 1 - shares[..., BACKGROUND]
    redness = np.log((photo[..., 0] / colour[0] + 0.1) / (photo[..., 1] / colour[1] + 0.1))
    regions = shares[..., [SKIN, HAIR, WHITES]]
    grey = toneless(photo, regions[..., 0] / (matte + 0.01) * np.minimum(matte * 5, 1))
    portrait = np.dstack([grey, matte, 0.5 + redness / REDNESS_RANGE, regions])
    return studio_target(photo, matte), to_bytes(portrait * 255)


def _example(row, number, sketch, studio, portrait, points, sitter=None):
    source = row["file"].split("/")[1] if row["source"] == "cufs" else row["source"]
    sitter = _sitter_crop(portrait, points) if sitter is None else sitter
    about = source, number, row["validation"], arcface.five_points(points)
    return *about, sketch, studio, portrait[..., :2], portrait[..., 2:], sitter


def _sitter_crop(portrait, points):
    before_wall = to_bytes(mix(WALL * 255, portrait[..., 0], portrait[..., 1] / 255))
    return arcface.to_crop(points).warp(before_wall, (arcface.SIDE,) * 2)


def _registered(planes, points, sketch, drawn):
    """The photo's planes on the sketch's shapes: first by landmarks, and then by optical flow."""
    grid = pixel_grid(*SIZE)
    lookup = morph(grid, points, drawn, _STIFFNESS)
    grey, matte = cv2.split(sample(planes[..., :2].copy(), lookup) / np.float32(255))
    on_paper = to_bytes(PAPER * (1 - matte * (1 - np.minimum(grey * _PHOTO_GAIN, 1))))
    flow = flow_between(sketch, on_paper, _FLOW_SIGMA).clip(-_LONGEST_FLOW, _LONGEST_FLOW)
    lookup = sample(lookup, grid + flow)
    return np.dstack([sample(part.copy(), lookup) for part in np.dsplit(planes, 2)])


def _real(data, rows, number, labeller):
    """The record for the sketch with this `number`, whose photo is the row before it."""
    row, drawing = rows[number - 1], rows[number]
    (to_canvas, points), (sketch_to_canvas, drawn) = placed(row), placed(drawing)
    image, paper = (
        to_rgb(read_image(data / row["file"])),
        to_grey(read_image(data / drawing["file"])),
    )
    # CUFS is cut to the frame, so its edges are repeated. Other sketches end in blank paper.
    fill = None if row["source"] == "cufs" else paper_grey(paper)
    photo, sketch = (
        to_canvas.warp(image, SIZE),
        stretch_contrast(sketch_to_canvas.warp(paper, SIZE, fill)),
    )
    shares, chin = labeller.shares(photo), int(drawn[:, 1].max())
    outline = silhouette(sketch, drawn, sigma=1, ink_below=228, widest_gap=7, body_from=chin)
    outline = outline if row["source"] == "fs2k" else morph(outline, drawn, points, _STIFFNESS)
    # The masks count bare shoulders as background, so well inside the drawing all is the person.
    slack = np.ones((_CUFSF_OUTLINE_SLACK if row["source"] == "cufsf" else _OUTLINE_SLACK,) * 2)
    least, most = (cv2.blur(np.float32(f(outline, slack)), (5, 5)) for f in (cv2.erode, cv2.dilate))
    matte = np.clip(2 - 3 * shares[..., BACKGROUND], least, most)
    if fill:
        matte *= to_canvas.warp(np.ones(image.shape[:2], np.float32), SIZE, fill=0).clip(0, 1)
    shares *= (matte / (1.001 - shares[..., BACKGROUND]))[..., None]
    shares[..., BACKGROUND] = 1 - matte
    studio, portrait = _targets(photo, shares)
    sitter = _sitter_crop(portrait, points)
    if row["source"] != "fs2k":  # whose drawings are in register already
        portrait = _registered(portrait, points, sketch, drawn)
    return _example(row, number - 1, sketch, studio, portrait, drawn, sitter)


def _model_drawn(rng, sketcher, row, number, photo, labels):
    shares = np.eye(5, dtype=np.float32)[np.where(labels == UNKNOWN, BACKGROUND, labels)]
    shares = cv2.GaussianBlur(shares, (0, 0), 0.7)
    matte = 1 - shares[..., BACKGROUND]
    before_wall = mix(_SKETCHER_WALL, to_grey(photo) / np.float32(255), matte)
    small = cv2.resize(before_wall, _SKETCHER_SIZE, interpolation=cv2.INTER_AREA)
    sketch = cv2.resize(sketcher.draw(rng, [small])[0], SIZE, interpolation=cv2.INTER_CUBIC)
    near = cv2.blur(cv2.dilate(matte, np.ones((5, 5))), (3, 3))
    sketch = stretch_contrast(to_bytes(255 * (1 - near * (1 - sketch / np.quantile(sketch, 0.85)))))
    return _example(row, number, sketch, *_targets(photo, shares), placed(row)[1])


def _make(data):
    faces, rng = Faces.load(data), np.random.default_rng(0)
    rows = faces.rows
    masked = faces.where(validation=False, drawn=False, sources=("celebamask",))[:_MODEL_DRAWN]
    photos, labels = [], []
    for row in track(rows[masked], "Reading masks", len(masked)):
        to_canvas, points = placed(row)
        photos.append(to_canvas.warp(to_rgb(read_image(data / row["file"])), SIZE))
        labels.append(_with_eyes(_celebamask_regions(data, row, to_canvas), points))
    labeller, sketcher = trained_labeller(photos, labels), load_sketcher(faces, CAREFUL)
    real = np.concatenate([faces.where(validation=aside, drawn=True) for aside in (False, True)])
    real = real[np.isfinite(rows["points"][real - 1]).all(axis=(1, 2))]
    examples = np.zeros(len(real) + len(masked), _FIELDS)
    for place, number in enumerate(track(real, "Labelling pairs", len(real))):
        examples[place] = _real(data, rows, number, labeller)
    for n, number in enumerate(track(masked, "Drawing sketches", len(masked))):
        made = _model_drawn(rng, sketcher, rows[number], number, photos[n], labels[n])
        examples[len(real) + n] = made
    np.save(_FILE, examples)


def load_examples(data):
    """A record for each, with the fields above."""
    if not _FILE.exists():
        _make(data)
    return np.load(_FILE, "r")
