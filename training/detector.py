"""Rebuild `assets/detector.onnx`, which proposes faces of any size and at any angle.

As in CenterNet (Zhou et al., 2019), each cell of 8×8 pixels says whether a face's middle is there.
It learns from tiles in which labelled faces are pasted on scenes.
"""

from collections import deque

import cv2
import numpy as np
from torch import nn
from torch.nn import functional

from facesketch import assets
from facesketch.faces.detector import CELL, FILE, LARGEST, MIDDLE_BELOW_EYES, SMALLEST, USUAL_SIZE
from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import frontal_eyes
from facesketch.faces.morph import pixel_grid
from facesketch.fine_tuning import augment
from facesketch.fine_tuning.layers import block
from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from training import backgrounds, views
from training.faces import CANVAS, MARGIN, Faces
from training.loop import train
from training.script import CHECKPOINTS, arguments
from training.sketcher import load_sketcher
from training.weights import load_weights, quantised, save_network

STEPS, BATCH, TILE = 12000, 32, 128
NEW_TILES = 12  # new tiles a step. Making one costs more than learning it, so each is shown again.
MODEL_DRAWN = 4  # tiles of each batch
SCORE_WEIGHT = 2  # of the focal loss, beside 1 for the pose
SIZE_SLACK = 0.85, 1.2  # times `SMALLEST` and `LARGEST`; faces outside these are ignored
PEAK_SIGMA, LEAST_PEAK_SIGMA = 0.17, 3  # of a target's Gaussian: eye distances, and pixels
_CELLS = (pixel_grid(TILE // CELL, TILE // CELL) * CELL + (CELL - 1) / 2) @ [1, 1j]
_FACE_MIDDLE = np.array([96.0, 106.0])  # on a face's canvas
# An oval matte around the head, on that canvas.
_FROM_THE_HEAD = np.hypot(*((pixel_grid(CANVAS, CANVAS) - [96, 96]) / [54, 76]).transpose(2, 0, 1))
_HEAD = np.rint(255 * np.clip((1.1 - _FROM_THE_HEAD) * 6, 0, 1)).astype(np.uint8)


class DetectorNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.fine = nn.Sequential(
            nn.PixelUnshuffle(4), block(16, 32), block(32, 48, 2), block(48, 48)
        )
        self.middle = nn.Sequential(block(48, 64, 2), block(64, 64))
        self.coarse = nn.Sequential(
            block(64, 96, 2), block(96, 96), block(96, 96), block(96, 64, size=1)
        )
        self.from_middle = nn.Sequential(block(64, 64), block(64, 48, size=1))
        self.out = nn.Sequential(block(48, 48), nn.Conv2d(48, 6, 1))
        nn.init.constant_(self.out[1].bias[:1], -4)

    def forward(self, grey):
        fine = self.fine(grey / 64 - 2)
        middle = self.middle(fine)
        middle = middle + functional.interpolate(self.coarse(middle), scale_factor=2.0)
        return self.out(fine + functional.interpolate(self.from_middle(middle), scale_factor=2.0))


def random_placement(rng, source, target, scale, degrees):
    """Takes the point `source` to `target`, and is a mirror half the time."""
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, scale) * [rng.choice([-1, 1]), 1, 1]
    matrix[:, 2] = target - matrix[:, :2] @ source
    return Transform(matrix)


def any_angle(rng):
    dice = rng.random()
    if dice < 0.1:
        return rng.uniform(0, 360)
    return rng.normal(0, 12) + 90 * rng.integers(1, 4) * (dice < 0.35)


def placed_eyes(transform, eyes):
    mirrored = np.linalg.det(transform.matrix[:, :2]) < 0
    return transform(eyes)[..., :: -1 if mirrored else 1, :]


def warped(transform, image, fill):
    part, rest = transform.crop(image, (TILE, TILE))
    return cv2.warpAffine(part, rest.matrix, (TILE, TILE), borderValue=float(fill))


def backdrop(rng, picture):
    """A tile of a whole picture, its faces' eyes, and whether each is sure."""
    source = rng.random(2) * picture.grey.shape[::-1]
    transform = random_placement(
        rng, source, np.full(2, TILE / 2), np.exp(rng.uniform(-1.5, 0.6)), any_angle(rng)
    )
    tile = warped(transform, picture.grey, picture.grey[::8, ::8].mean()) / np.float32(255)
    return tile, [*placed_eyes(transform, picture.eyes)], [*picture.sure]


def pasted(rng, faces, number, size, alone):
    """A face whose eyes are `size` apart on a tile: its pixels, its matte and its frontal eyes."""
    row = faces.rows[number]
    eyes = frontal_eyes(row["points"])
    canvas = views.disguised(rng, faces.canvases[number] / np.float32(255), row["points"])
    matte = np.zeros((CANVAS, CANVAS), np.uint8)
    cv2.fillConvexPoly(matte, row["corners"].astype(np.int32), 255)
    # A wide view of these sets may hold a second face, which has no label here.
    if row["source"] in ("lfw", "fs2k"):
        matte[:, :MARGIN] = matte[:, -MARGIN:] = 0
    if not alone and rng.random() < 0.6:
        matte = np.minimum(matte, _HEAD)
    if rng.random() < 0.2:  # the picture's edge cuts the face
        side = rng.integers(4)
        np.rot90(matte, side)[: rng.integers(50, [84, 84, 70, 84][side])] = 0
    inset = min(size, TILE / 2 - 8)
    target, scale = rng.uniform(inset, TILE - inset, 2), size / np.linalg.norm(eyes[1] - eyes[0])
    transform = random_placement(rng, _FACE_MIDDLE, target, scale, any_angle(rng))
    pixels, matte = (warped(transform, image, 0) for image in (canvas, matte))
    return pixels, matte / np.float32(255), placed_eyes(transform, eyes)


def targets_of(eyes, sure):
    """8×16×16, for a tile's cells: the score, its weight, the pose's weight, and the pose."""
    planes = np.zeros((8, *_CELLS.shape), np.float32)
    planes[1] = 1
    for (left, right), is_sure in zip(np.reshape(eyes, (-1, 2, 2)) @ [1, 1j], sure, strict=True):
        across = right - left
        size, offsets = abs(across), (left + right) / 2 + 1j * MIDDLE_BELOW_EYES * across - _CELLS
        away = np.abs(offsets)
        in_range = SIZE_SLACK[0] * SMALLEST < size < SIZE_SLACK[1] * LARGEST
        if not (is_sure and in_range and away.min() < CELL):
            planes[1][away < size + CELL] = 0
            continue
        sigma = max(PEAK_SIGMA * size, LEAST_PEAK_SIGMA)
        near = np.exp((away.min() ** 2 - away**2) / (2 * sigma**2))
        own = near > np.maximum(planes[0], 0.05)
        planes[0][own], planes[2][own] = near[own], near[own] / near[own].sum().clip(1)
        offsets, direction = offsets[own] / size, across / size
        pose = offsets.real, offsets.imag, np.log(size / USUAL_SIZE), direction.real, direction.imag
        for plane, values in zip(planes[3:], pose, strict=True):
            plane[own] = values
    return planes


def main():
    options = arguments(__doc__, STEPS, resumable=True)
    faces, rng, net = Faces.load(options.data), np.random.default_rng(), DetectorNet()
    sketcher, training = load_sketcher(faces), ~faces.rows["validation"]
    pictures = backgrounds.scenes(options.data), backgrounds.portraits(options.data, faces)
    turned_away = np.isnan(faces.rows["points"]).any(axis=(1, 2))
    groups = [
        np.flatnonzero(training & chosen)
        for chosen in (True, faces.rows["style"] >= 0, turned_away)
    ]
    if options.from_shipped:
        load_weights("detector", net)

    def any_of(group):
        return group[rng.integers(len(group))]

    def example():
        alone = rng.random() < 0.35
        if alone:
            tile, eyes, sure = None, [], []
        else:
            tile, eyes, sure = backdrop(rng, any_of(pictures[int(rng.random() < 0.35)]))
            if not eyes and rng.random() < 0.15:
                tile = augment.clutter(rng, tile.shape) if rng.random() < 0.5 else 1 - tile
        count = 1 if alone else rng.integers(4)
        for _ in range(count):
            least, most = (14, LARGEST) if alone else (SMALLEST, LARGEST / (1 + count) ** 0.9)
            size = np.exp(rng.uniform(np.log(least), np.log(most)))
            number = any_of(groups[rng.choice(3, p=[0.82, 0.14, 0.04])])
            pixels, matte, new = pasted(rng, faces, number, size, alone)
            if tile is None:
                tile = np.full_like(pixels, (pixels * matte).sum() / (matte.sum() + 1))
            middles = np.reshape(eyes, (-1, 2, 2)).mean(axis=1)
            if all(np.linalg.norm(middles - new.mean(axis=0), axis=1) > 3.3 * size):
                tile, eyes, sure = tile + matte * (pixels - tile), [*eyes, new], [*sure, True]
        return tile.clip(0, 1), targets_of(eyes, sure)

    def degraded(tile):
        tile = views.photographed(rng, tile)
        if rng.random() < 0.6:
            return cv2.normalize(tile, None, 0, 255, cv2.NORM_MINMAX)
        contrast = rng.uniform(0.3, 1)
        return 255 * (tile * contrast + rng.uniform(0, 1 - contrast))

    recent = deque(maxlen=4000)

    def batch():
        recent.extend(example() for _ in range(NEW_TILES if recent else recent.maxlen // 4))
        tiles, targets = zip(*(any_of(recent) for _ in range(BATCH)), strict=True)
        drawn = [views.copied(rng, one) for one in sketcher.draw(rng, tiles[:MODEL_DRAWN])]
        return tensor([*map(degraded, [*drawn, *tiles[MODEL_DRAWN:]])])[:, None], tensor(targets)

    def loss_at(_):
        tiles, targets = batch()
        with half_precision():
            out = net(channels_last(tiles)).float()
        wanted, weight, near = targets[:, :3].unbind(1)
        # The quality focal loss (Li et al., 2020): cells that are already right count for little.
        focal_loss = functional.binary_cross_entropy_with_logits(
            out[:, 0], wanted, reduction="none"
        )
        focal_loss = focal_loss * (out[:, 0].sigmoid() - wanted).square() * weight
        pose_loss = (out[:, 1:] - targets[:, 3:]).abs().sum(1) * near
        return (SCORE_WEIGHT * focal_loss.sum() + pose_loss.sum()) / near.sum().clamp(min=1)

    train(net, loss_at, options.steps, 4e-3, CHECKPOINTS / "detector.pt")
    save_network("detector", net, (1, 1, TILE, TILE), (2, 3))
    tiles = [tile[None] for _ in range(4) for tile in batch()[0]]
    (assets.FOLDER / FILE).write_bytes(quantised("detector", tiles))


if __name__ == "__main__":
    main()
