"""Rebuild `assets/photo-sharpener.onnx`, after `training.photo_guide`.

It is trained as a super-resolution GAN is (Ledig et al., 2017): from the guide's portraits of
model-drawn sketches, to the CelebAMask-HQ photos that those were drawn from.
"""

from dataclasses import replace

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from facesketch.execution.progress import track
from facesketch.faces.frame import Transform
from facesketch.files import write_whole
from facesketch.fine_tuning import augment
from facesketch.fine_tuning.layers import block
from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from facesketch.fine_tuning.losses import edge_loss
from facesketch.fine_tuning.onnx_files import export_in_half_precision, restore
from facesketch.fine_tuning.photo_net import PhotoNet, Residual
from facesketch.inputs.images import read_image, to_bytes, to_rgb
from facesketch.portrait.filters import blur, mix, resized
from facesketch.portrait.photos import head as heads
from facesketch.portrait.photos.sharpening import FILE, SCALE, sharpener_input
from facesketch.portrait.photos.skin import toneless
from training.faces import Faces
from training.loop import train
from training.photo_critic import Critic
from training.photo_data import SIZE, load_examples, placed
from training.script import CHECKPOINTS, arguments

STEPS = 3400
PHOTOS, BATCH, SIDE = 800, 10, 56  # the side of a crop is in frame pixels
_LARGE = tuple(int(side * SCALE) for side in SIZE)
_GUIDE_SIGMA = 2.5  # frame pixels; whatever is coarser comes from the guide, and is not changed
_REALISM_FROM = 0.15  # the share of the steps after which the critic counts
# The weights of the loss's terms.
_L1_WEIGHT, _EDGE_WEIGHT, _GRID_WEIGHT, _REALISM_WEIGHT, _MATCHING_WEIGHT = 5, 5, 8, 0.07, 4.0
_OUTPUT_GAIN = 0.05
_CENTRE_TAP, _SIDE_TAP = 0.56, 0.22  # of the blur on the network's output


class Sharpener(nn.Module):
    """From `sharpener_input`'s planes to what must be added to their cubic enlargement."""

    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(block(4, 48, 2, size=4), Residual(48))
        self.coarse = nn.Sequential(
            *(block(48, 64, 2), Residual(64), block(64, 48, size=1), nn.Upsample(scale_factor=2))
        )
        self.last = nn.Sequential(Residual(48), nn.Conv2d(48, 25, 3, padding=1), nn.PixelShuffle(5))
        # Its 25 outputs must start alike and be smoothed, or they print a grid.
        for weights in self.last[1].parameters():
            nn.init.zeros_(weights)

    def forward(self, planes):
        features = self.first(planes)
        detail = self.last(features + self.coarse(features)).float() * _OUTPUT_GAIN
        detail = functional.pad(detail, (1, 1, 1, 1), "replicate")
        detail = detail[..., 1:-1] * _CENTRE_TAP + (detail[..., :-2] + detail[..., 2:]) * _SIDE_TAP
        return detail[:, :, 1:-1] * _CENTRE_TAP + (detail[:, :, :-2] + detail[:, :, 2:]) * _SIDE_TAP


def _grid_artefacts(detail):
    """How strongly N×1×H×W details repeat with the period of the network's cells."""
    phases = functional.avg_pool2d(functional.pixel_unshuffle(detail, 5), 7)
    return (phases - phases.mean(1, keepdim=True)).abs().mean()


@torch.no_grad()
def _pair(rng, data, guide, row, example):
    """The guide's head for a model-drawn sketch, and the real one's large grey levels and matte."""
    sketch = example["sketch"].astype(np.float32)
    # A real sketch tells less than a model-drawn one, which follows every strand.
    sketch = to_bytes(cv2.GaussianBlur(sketch, (0, 0), rng.uniform(0.3, 1)))
    with half_precision():
        planes = guide(tensor(heads.sketch_input(sketch)[None]))[1][0].float().numpy()
    to_large = placed(row)[0].then(Transform.resize(SCALE))
    photo = to_large.warp(to_rgb(read_image(data / row["file"])), _LARGE)
    skin, matte = (
        resized(plane.copy(), _LARGE) / np.float32(255)
        for plane in (example["regions"][..., 1], example["portrait"][..., 1])
    )
    real = np.dstack([toneless(photo, skin), np.clip(matte * 1.8 - 0.6, 0, 1)])
    head = heads.Head.from_planes(sketch, planes)
    return (
        np.array([to_bytes(plane * 255) for plane in vars(head).values()]),
        to_bytes(real * 255),
        example["five"],
    )


def _crop(rng, planes, real, five):
    """The input, its cubic enlargement and the target, with another tone of skin, hair and wall."""
    if rng.random() < 0.45:  # an eye or the mouth, where people look first
        middle = rng.choice([five[0], five[1], five[3:].mean(axis=0)]) + rng.normal(0, 6, 2)
    else:
        middle = rng.choice(np.argwhere(planes[2, ::8, ::8] > 128))[::-1] * 8
    left, top = np.clip(middle - SIDE // 2, 0, np.array(SIZE) - SIDE).astype(int) // 2 * 2
    step, side = rng.choice([-1, 1]), int(SIDE * SCALE)
    head = heads.Head(
        *planes[:, top : top + SIDE, left : left + SIDE][..., ::step] / np.float32(255)
    )
    real = real[int(top * SCALE) :, int(left * SCALE) :][:side, :side][:, ::step] / np.float32(255)
    wall = heads.WALL if rng.random() < 0.7 else rng.uniform(0.4, 1)
    skin_gain = np.exp(rng.uniform(-1.2, 0.45)) if rng.random() < 0.5 else 1
    gain = mix(1, np.float32(skin_gain), head.skin)
    if rng.random() < 0.3:  # as soft as the guide is on a real sketch
        head = replace(head, grey=blur(head.grey, rng.uniform(0.5, 1.2)))
    elif rng.random() < 0.3:
        head = replace(head, grey=augment.degrade(rng, head.grey, 0.6) * 0.3 + head.grey * 0.7)
    predicted = to_bytes(mix(wall, head.grey * gain, head.matte) * 255) / np.float32(255)
    enlarged, own = (resized(np.float32(one), (side, side)) for one in (predicted, head.grey))
    # The real detail, laid on the guide's own light and shade.
    coarse, real_coarse = (blur(one, _GUIDE_SIGMA * SCALE) for one in (own, real[..., 0]))
    target = real[..., 0] * ((coarse + 0.03) / (real_coarse + 0.03)) ** 0.5
    target += coarse - blur(target, _GUIDE_SIGMA * SCALE)
    target = mix(wall, target * resized(np.float32(gain), (side, side)), real[..., 1]).clip(0, 1)
    return sharpener_input(predicted, head, rng), enlarged[None], target[None]


def main():
    options = arguments(__doc__, STEPS, resumable=True)
    examples, rows = load_examples(options.data), Faces.load(options.data).rows
    rng, guide, net = np.random.default_rng(), PhotoNet(), Sharpener()
    restore(guide, heads.FILE.read_bytes())
    guide.eval().to(memory_format=torch.channels_last)
    if options.from_shipped:
        restore(net, FILE.read_bytes())
    chosen = np.flatnonzero(examples["source"] == "celebamask")[:PHOTOS]
    pairs = [
        _pair(rng, options.data, guide, rows[examples["row"][number]], examples[number])
        for number in track(chosen, "Drawing portraits", len(chosen))
    ]
    critic = Critic((2, 32, 48, 64))

    def loss_at(step):
        crops = [_crop(rng, *pairs[number]) for number in rng.integers(len(pairs), size=BATCH)]
        planes, enlarged, target = map(tensor, zip(*crops, strict=True))
        with half_precision():
            predicted = enlarged + net(channels_last(planes))
        loss = _L1_WEIGHT * (predicted - target).abs().mean()
        loss = loss + _EDGE_WEIGHT * edge_loss(predicted, target).mean()
        loss = loss + _GRID_WEIGHT * _grid_artefacts(predicted - enlarged)
        if step < _REALISM_FROM * options.steps and not options.from_shipped:
            return loss
        made, real = (
            torch.cat([(one - enlarged) * 12, one * 4 - 2], 1) for one in (predicted, target)
        )
        return loss + _REALISM_WEIGHT * critic.loss(made, real, _MATCHING_WEIGHT)

    train(net, loss_at, options.steps, 2e-3, CHECKPOINTS / "photo-sharpener.pt")
    write_whole(FILE, export_in_half_precision(net, (1, 4, SIDE, SIDE), free_axes=(2, 3)))


if __name__ == "__main__":
    main()
