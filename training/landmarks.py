"""Rebuild `assets/landmarks.onnx`: a face's points, whether it is one, and whether it is drawn.

Its false faces are the detector's own mistakes, so `training.detector` comes first.
"""

from functools import partial

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from facesketch import assets
from facesketch.execution.network import Network
from facesketch.faces import detector
from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import (
    COUNT,
    CROP,
    CROP_EYES,
    EYE_PAIR,
    FILE,
    MIRROR,
    frontal_eyes,
    mirrored,
    standardise,
)
from facesketch.faces.morph import pixel_grid
from facesketch.fine_tuning import augment
from facesketch.fine_tuning.layers import block
from facesketch.fine_tuning.loop import half_precision, tensor
from training import backgrounds, views
from training.faces import Faces
from training.loop import train
from training.script import CHECKPOINTS, arguments
from training.sketcher import load_sketcher
from training.weights import load_weights, quantised, save_network

STEPS, BATCH = 9000, 56
MODEL_DRAWN = 10  # of each batch
# The shares of the crops that show an upright face, a turned one, a part beside one, and no face.
KINDS = {"face": 0.72, "turned": 0.1, "elsewhere": 0.03, "false": 0.15}
GRID = pixel_grid(CROP, CROP)
_MIDDLE = CROP_EYES.mean(axis=0) + np.array([0, 13])  # of the face, in the crop
HEAT_VARIANCE = 6  # square pixels, of the Gaussian that each point's heat map should be
HEAT_WEIGHT, ODDS_WEIGHT, EYE_WEIGHT = 0.3, 3, 5  # in the loss, beside 1 for a point's distance
FALSE_FACE_ODDS, MOST_FALSE_FACES = -2.8, 6  # the detector's least log odds, and the most kept
CLEAR_OF_FACES = 1.3  # eye distances from a real face, from which a proposal is a false one


class LandmarkNet(nn.Module):
    """A U-Net with a heat map for each point. A point is its map's mean place: a soft argmax."""

    def __init__(self):
        super().__init__()
        self.fine = nn.Sequential(block(1, 16, 2, size=5), block(16, 32, 2), block(32, 32))
        self.middle = nn.Sequential(block(32, 64, 2), block(64, 64))
        self.coarse = nn.Sequential(block(64, 96, 2), block(96, 96), block(96, 96))
        self.from_coarse = block(96, 64, size=1)
        self.from_middle = nn.Sequential(block(64, 64), block(64, 32, size=1))
        self.maps = nn.Sequential(block(32, 48), nn.Conv2d(48, COUNT, 1))
        self.odds = nn.Sequential(nn.AvgPool2d(2), nn.Flatten(), nn.Linear(96 * 9, 2))
        self.places = torch.tensor(GRID[::4, ::4].reshape(-1, 2) + 1.5)

    def heat(self, image):
        fine = self.fine(image)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = middle + functional.interpolate(self.from_coarse(coarse), scale_factor=2.0)
        fine = fine + functional.interpolate(self.from_middle(middle), scale_factor=2.0)
        return self.maps(fine).flatten(2), self.odds(coarse)

    def forward(self, image):
        heat, odds = self.heat(image)
        return heat.softmax(2) @ self.places, odds


def false_faces(pictures, scales):
    """Crops of what the detector proposes in `pictures`, away from every real face."""
    network, crops = Network((assets.FOLDER / detector.FILE).read_bytes()), []
    for picture in pictures:
        middles, sizes = (
            picture.eyes.mean(axis=1),
            np.linalg.norm(np.ptp(picture.eyes, axis=1), axis=1),
        )
        for number, scale in enumerate(scales):
            grey = 255 - picture.grey if number % 4 == 3 else picture.grey
            for one in detector.propose(network, grey, scale, FALSE_FACE_ODDS)[:MOST_FALSE_FACES]:
                distances = np.linalg.norm(middles - one.eyes.mean(axis=0), axis=1)
                if all(distances > CLEAR_OF_FACES * sizes):
                    crops.append(Transform.fit(one.eyes, CROP_EYES).warp(grey, (CROP, CROP)))
    return crops


def random_view(rng, looseness, turn=0.0):
    """A map of the crop. With a `looseness` of 1 it is as far off as a poor proposal."""
    matrix = views.jitter(
        rng, _MIDDLE, degrees=13 * looseness, scale=0.15 * looseness, shift=4 * looseness
    )
    return Transform(matrix).then(Transform(cv2.getRotationMatrix2D(tuple(_MIDDLE), turn, 1)))


def face_crop(rng, canvas, points, kind):
    """A crop of a face that is bent a little, and its points there."""
    turn = rng.choice([90, 180, 180, 270]) if kind == "turned" else 0
    view = Transform.fit(frontal_eyes(points), CROP_EYES)
    view = view.then(random_view(rng, 0.5 if turn else rng.choice([0.25, 0.5, 1.0]), turn))
    if kind == "elsewhere":
        heading = rng.uniform(0, 2 * np.pi)
        view = view.then(Transform.shift(*(np.array([np.cos(heading), np.sin(heading)]) * 45)))
        view = view.then(Transform(cv2.getRotationMatrix2D((48, 48), 0, rng.uniform(1, 2.5))))
    field = augment.smooth_noise(rng, GRID.shape, rng.integers(3, 7)) * rng.uniform(0, 1.6)
    crop = views.read_at(canvas, cv2.transform(GRID + field, view.inverse.matrix))
    points = goal = view(points)
    for _ in range(3):
        at = np.nan_to_num(points).astype(np.float32)[None]
        points = goal - cv2.remap(field, at, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)[0]
    return crop, points


def finished(rng, crop, points, kind, drawn):
    """The network's input, the points, their weights, and whether it is upright and drawn."""
    crop = views.disguised(rng, crop, points)
    if rng.random() < 0.25:  # the picture ends near the face, or cuts it
        margins = rng.integers(0, [22, 18, 22, 22])
        if rng.random() < 0.5:
            side = rng.integers(4)
            margins[side] = rng.integers(15, 36 if side != 1 else 40)
        crop = views.cropped(crop, *margins)
    crop = views.copied(rng, crop, 0.1) if drawn else views.photographed(rng, crop)
    if rng.random() < 0.08:
        crop = views.low_resolution(crop, rng.uniform(0.35, 0.7))
    weights = ((points > 2) & (points < CROP - 3)).all(axis=1) * float(kind == "face")
    weights[EYE_PAIR] *= EYE_WEIGHT
    points = np.nan_to_num(points)
    if rng.random() < 0.5:
        crop, weights = crop[:, ::-1], weights[MIRROR]
        points = mirrored(points, CROP)
    return standardise(crop * 255)[None], points, weights, [kind == "face", drawn]


def main():
    options = arguments(__doc__, STEPS, resumable=True)
    faces, rng, model = Faces.load(options.data), np.random.default_rng(), LandmarkNet()
    sketcher, rows = load_sketcher(faces), faces.rows
    false = false_faces(backgrounds.scenes(options.data), np.geomspace(0.2, 1.6, 16))
    false += false_faces(backgrounds.portraits(options.data, faces)[::2], [0.9])
    drawn, studio = rows["style"] >= 0, np.isin(rows["source"], ("cufs", "cufsf", "london"))
    turned_away = np.isnan(rows["points"]).any(axis=(1, 2))
    frequencies = np.select(
        [rows["validation"], drawn & studio, drawn, studio, turned_away], [0, 9, 5, 6, 2], 1
    )
    if options.from_shipped:
        load_weights("landmarks", model)

    def example(number, hard_cases):
        kind = rng.choice(list(KINDS), p=list(KINDS.values()))
        if kind != "false":
            crop, points = face_crop(rng, faces.canvases[number], rows["points"][number], kind)
            if hard_cases and drawn[number] and rng.random() < 0.4:
                crop = views.fully_shaded(rng, crop, points)
            elif hard_cases and not drawn[number] and rng.random() < 0.2:
                crop = np.minimum(crop * rng.uniform(1.1, 1.7), 1)  # overexposed
            return [crop, points, kind, drawn[number]]
        lookup = cv2.transform(GRID, random_view(rng, 0.7).matrix)
        crop = views.read_at(false[rng.integers(len(false))], lookup)
        return [crop, np.full((COUNT, 2), np.nan), kind, False]

    def batch_of(hard_cases):
        batch = [
            example(number, hard_cases)
            for number in rng.choice(len(rows), BATCH, p=frequencies / frequencies.sum())
        ]
        photos = [one for one in batch if not one[3]][:MODEL_DRAWN]
        for one, sketch in zip(photos, sketcher.draw(rng, [one[0] for one in photos]), strict=True):
            if hard_cases and rng.random() < 0.5 and np.isfinite(one[1]).all():
                sketch = views.fully_shaded(rng, sketch, one[1], one[0])
            one[0], one[3] = sketch, True
        return [*map(tensor, zip(*(finished(rng, *one) for one in batch), strict=True))]

    def loss_at(hard_cases, _):
        crops, points, weights, truth = batch_of(hard_cases)
        with half_precision():
            heat, odds = model.heat(crops)
        heat = heat.float().log_softmax(2)
        error = ((heat.exp() @ model.places - points).square().sum(2) + 0.05).sqrt()
        axis = model.places[: CROP // 4, 0]
        near = [-((axis - points[..., i, None]) ** 2) / (2 * HEAT_VARIANCE) for i in (1, 0)]
        wanted = near[0].softmax(2)[..., None] * near[1].softmax(2)[..., None, :]
        cross_entropy = -(wanted.flatten(2) * heat).sum(2)
        point_loss = ((error + HEAT_WEIGHT * cross_entropy) * weights).sum() / weights.sum()
        odds_loss = functional.binary_cross_entropy_with_logits(odds.float(), truth)
        return point_loss + ODDS_WEIGHT * odds_loss

    def report():
        lines = []
        for kind in (False, True):
            numbers = faces.where(validation=True, drawn=kind)[:: 1 if kind else 12]
            points = rows["points"][numbers]
            to_crops = [Transform.fit(frontal_eyes(one), CROP_EYES) for one in points]
            pairs = list(zip(to_crops, numbers, strict=True))
            crops = tensor(
                [standardise(to.warp(faces.canvases[n], (CROP, CROP))) for to, n in pairs]
            )
            found, odds = (part.numpy() for part in model(crops[:, None]))
            error = np.linalg.norm(found - [to(rows["points"][n]) for to, n in pairs], axis=2)
            error /= np.ptp(CROP_EYES[:, 0])
            lines.append(
                f"{'sketches' if kind else 'photos'}: eyes {error[:, :2].mean():.3f}, "
                f"all {error.mean():.3f}, kind wrong {np.mean((odds[:, 1] > 0) != kind):.3f}"
            )
        return "; ".join(lines)

    # The last stage adds sketches that look like photos, and photos that look like sketches.
    stages = (False, options.steps, 4e-3, "landmarks"), (True, options.steps // 6, 1.5e-3, "kinds")
    for hard_cases, steps, rate, name in stages:
        train(
            model,
            partial(loss_at, hard_cases),
            steps,
            rate,
            CHECKPOINTS / f"{name}.pt",
            report,
        )
    save_network("landmarks", model, (1, 1, CROP, CROP))
    crops = [batch_of(hard_cases=True)[0] for _ in range(3)]
    (assets.FOLDER / FILE).write_bytes(quantised("landmarks", crops))


if __name__ == "__main__":
    main()
