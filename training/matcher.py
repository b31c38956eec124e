"""Rebuild `assets/matcher.safetensors`, and `assets/descriptors-without-cufsf.onnx`.

The network learns, at each place of the face, to pick a sketch's photo out of a batch. The second
network never sees CUFSF, so that `evaluate search` can measure an artist who is new to it.
"""

import logging

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from facesketch import assets
from facesketch.execution.network import Network
from facesketch.faces.face import align
from facesketch.learning.fitting import block, export, fit, half_precision, tensor
from facesketch.recognition.calibration import Calibration
from facesketch.recognition.descriptor_matcher import DescriptorMatcher
from facesketch.recognition.descriptors import (
    HEIGHT,
    WIDTH,
    Describer,
    Framed,
    Template,
    network_input,
)
from training.data import training_pairs
from training.script import CHECKPOINTS, arguments

BATCH = 32
REGIONS = {1: 6, 3: 12, 5: 16}  # cells across: the sharpness of the choice that they must make


class DescriptorNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(block(1, 16, 2, size=5), block(16, 32), block(32, 48, 2), block(48, 64)),
            *(nn.AvgPool2d(4, 2, 1), block(64, 96), nn.Dropout2d(0.1), nn.Conv2d(96, 24, 1)),
        )

    def forward(self, image):
        return functional.normalize(self.layers(image).float(), dim=1)


def train_network(name, template, pairs, steps):
    rng, net, weights = np.random.default_rng(0), DescriptorNet(), tensor(template.weights)

    def loss_at(_):
        chosen = rng.choice(len(pairs), BATCH, replace=False)
        crops = tensor([network_input(c) for n in chosen for c in template.varied(rng, *pairs[n])])
        with half_precision():
            cells = net(crops.contiguous(memory_format=torch.channels_last))
        likeness = torch.einsum("achw,bchw->abhw", cells[::2], cells[1::2]) * weights
        loss = 0
        for across, sharpness in REGIONS.items():
            pool = nn.AvgPool2d(across, (across + 1) // 2)
            say = pool(weights[None])[0]
            odds = pool(likeness) / (say + 1e-3) * sharpness
            right = (odds.log_softmax(0) + odds.log_softmax(1)).diagonal().mean(-1) / 2
            loss -= (right * say).sum() / say.sum()
        return loss

    fit(net, loss_at, steps, 4e-3, CHECKPOINTS / f"{name}.pt")
    return export(net, (1, 1, HEIGHT, WIDTH))


def main():
    options = arguments(__doc__, steps=2000)
    listed = training_pairs(options.data)
    pairs = [
        (Framed.of(align(pair.photo.path), False), Framed.of(align(pair.sketch.path), True))
        for pair in listed
    ]
    held_out = np.array([pair.validation for pair in listed])
    cufsf = np.array([pair.source == "cufsf" for pair in listed])

    def those(chosen):
        return [pairs[number] for number in np.flatnonzero(chosen)]

    template = Template.mean_of(np.array([face.shape for pair in pairs for face in pair]))
    network = train_network("descriptors", template, those(~held_out), options.steps)
    describer = Describer(Network(network), template)

    # The chances come from a projection that never saw these sketches' people.
    scores = DescriptorMatcher.fit(describer, those(~held_out), None, "").scores(pairs)
    unrelated, first = [], []
    for number in np.flatnonzero(held_out):
        others = (cufsf == cufsf[number]) & (np.arange(len(pairs)) != number)
        unrelated.append(scores[number, others])
        first.append(scores[number, number] > unrelated[-1].max())
    logging.info("validation: %d of %d ranked first", sum(first), len(first))
    matcher = DescriptorMatcher.fit(
        describer, pairs, Calibration.fit(unrelated), "built-in matcher"
    )
    matcher.save(assets.FOLDER / "matcher.safetensors")

    other = train_network("without-cufsf", template, those(~cufsf), options.steps // 2)
    (assets.FOLDER / "descriptors-without-cufsf.onnx").write_bytes(other)


if __name__ == "__main__":
    main()
