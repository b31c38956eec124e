"""Rebuild `assets/parser.onnx`, which tells a person's regions from the background.

It learns the regions from CelebAMask, the outlines of shoulders and hands from model-labelled
photos, and whole bodies and neighbours from composites.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from facesketch import assets
from facesketch.faces import parser
from facesketch.faces.frame import Transform
from facesketch.faces.parser import Region, parser_input, skin_level
from facesketch.files import write_whole
from facesketch.fine_tuning.layers import block
from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from facesketch.inputs.images import to_bytes
from training import labelled_people
from training.faces import Faces
from training.loop import train
from training.parser_examples import SIDE, Examples
from training.recogniser import Residual
from training.script import CHECKPOINTS, arguments
from training.weights import load_weights, quantised, save_network

STEPS = 11000


class ParserNet(nn.Module):
    """A U-Net that works at a quarter of the input's size and below, and answers at a half."""

    def __init__(self):
        super().__init__()
        first = nn.Conv2d(6, 48, 8, 4, 2, bias=False), nn.BatchNorm2d(48), nn.ReLU()
        wide = (block(144, 144, dilation=dilation) for dilation in (2, 3))
        self.down = nn.ModuleList(
            [
                nn.Sequential(*first, block(48, 48)),
                nn.Sequential(block(48, 80, 2), Residual(80)),
                nn.Sequential(block(80, 144, 2), Residual(144), *wide),
            ]
        )
        self.up = nn.ModuleList(
            nn.ModuleList([block(before, after, size=1), block(after, after)])
            for before, after in ((144, 80), (80, 48))
        )
        self.out = nn.Sequential(nn.Conv2d(48, 4 * len(Region), 3, padding=1), nn.PixelShuffle(2))

    def forward(self, image):
        skips = [image := stage(image) for stage in self.down]
        features = skips.pop()
        for narrow, merge in self.up:
            features = merge(skips.pop() + functional.interpolate(narrow(features), None, 2.0))
        return self.out(features)


def label_loss(odds, label):
    """The cross-entropy of the labelled set of regions, plus that of person against background."""
    allowed = (label[:, None] >> torch.arange(len(Region), dtype=label.dtype)[:, None, None]) & 1
    chances = odds.softmax(dim=1)
    regions = (chances * allowed).sum(dim=1)
    sides = chances[:, 0] * allowed[:, 0] + (1 - chances[:, 0]) * (label > 1)
    return -((regions + 1e-4).log() + (sides + 1e-4).log()).mean()


def main():
    options = arguments(__doc__, STEPS, resumable=True)
    faces, net = Faces.load(options.data), ParserNet()
    if options.from_shipped:
        load_weights("parser", net)
    examples = Examples(options.data, faces)
    scale = parser.HEAD.eye_distance
    centred = Transform(np.array([[scale, 0.0, SIDE / 2], [0, scale, SIDE / 2 - 4]]))
    validation = []
    for person in labelled_people.of_set(options.data, faces, "celebamask", validation=True):
        photo, label = examples.cropped(person, centred)
        skin, middle = skin_level(person.photo, person.eyes).mean(), centred.matrix[:, 2]
        planes = parser_input(to_bytes(photo * 255), np.float32(label > 0), skin, middle, scale)
        validation.append((planes, label[::2, ::2]))

    def run(batch):
        planes, labels = zip(*batch, strict=True)
        with half_precision():
            odds = net(channels_last(tensor(planes)))
        return odds.float().contiguous(), torch.from_numpy(np.array(labels, np.int16))

    def report():
        odds, label = run(validation)
        predicted = (1 << odds.argmax(dim=1)) * (label > 0)
        shares = {
            region.name.lower(): ((predicted == bit) & (label == bit)).sum()
            / ((predicted == bit) | (label == bit)).sum()
            for region, bit in ((region, 1 << region) for region in Region)
        }
        return "intersection over union: " + ", ".join(
            f"{name} {share:.3f}" for name, share in shares.items()
        )

    def loss_at(_):
        return label_loss(*run(examples.batch()))

    train(net, loss_at, options.steps, 4e-3, CHECKPOINTS / "parser.pt", report)
    save_network("parser", net, (1, 6, SIDE, SIDE), free_axes=(2, 3))
    samples = [planes[None] for _ in range(6) for planes, _ in examples.batch()]
    write_whole(assets.FOLDER / parser.FILE, quantised("parser", samples))


if __name__ == "__main__":
    main()
