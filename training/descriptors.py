"""Train the matcher's local descriptors, which `training.matcher` then packs.

The network learns, at each place of the face, to pick a sketch's photo out of a batch.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from facesketch.fine_tuning import augment
from facesketch.fine_tuning.layers import block
from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from facesketch.recognition.descriptors import GRID, HEIGHT, WIDTH, Framed, Template, network_input
from training import views
from training.faces import Faces
from training.loop import train
from training.script import CHECKPOINTS, arguments
from training.weights import load_weights, save_network

STEPS, BATCH = 6000, 32
# For regions of so many cells across: the inverse temperature of their contrastive loss.
REGIONS = {1: 6, 3: 12, 5: 16}
BATCH_SHARES = {"fs2k": 0.45, "cufsf": 0.35, "cufs": 0.2}  # each set's share of the batches
FAXES, THUMBNAILS = 0.35, 0.1  # shares of the sketches, and of the photos


class DescriptorNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(block(1, 16, 2, size=5), block(16, 32), block(32, 48, 2), block(48, 64)),
            *(nn.AvgPool2d(4, 2, 1), block(64, 96), nn.Dropout2d(0.1), nn.Conv2d(96, 24, 1)),
        )

    def forward(self, image):
        return functional.normalize(self.layers(image).float(), dim=1)


def framed_pairs(data, faces):
    """Each set's training photos with their sketches, and the mean of the studio landmarks."""
    pairs = {
        source: [
            tuple(
                Framed.of(faces.face(data, number), drawn)
                for number, drawn in ((faces.rows["photo"][sketch], False), (sketch, True))
            )
            for sketch in faces.where(validation=False, drawn=True, sources=(source,))
        ]
        for source in BATCH_SHARES
    }
    landmarks = [face.landmarks for pair in pairs["cufs"] + pairs["cufsf"] for face in pair]
    return pairs, Template.mean_of(np.array(landmarks))


def varied(rng, template, photo, sketch):
    """A photo's and a sketch's crop, with one shared random warp, and then each degraded apart."""

    def bend(most_cells, most):
        cells = rng.integers(most_cells - 3, most_cells + 1)
        return augment.smooth_noise(rng, GRID.shape, cells) * rng.uniform(0, most)

    shared = GRID + bend(6, 2.5) + rng.normal(0, 1.5, 2).astype(np.float32)
    shared = shared[:, :: rng.choice([-1, 1])]
    if faxed := rng.random() < FAXES:
        sketch = replace(sketch, image=views.faxed(rng, sketch.image))
    drawing = template.crop(sketch, shared + bend(5, 1.2))
    crops = [
        views.photographed(rng, template.crop(photo, shared + bend(5, 1.2)), THUMBNAILS),
        drawing if faxed else views.copied(rng, drawing, black_and_white=0.1),
    ]
    for crop in crops:
        if rng.random() < 0.2:
            outside = np.clip(-template.depth / 3 - rng.uniform(0, 2), 0, 1)
            crop += outside * (rng.random() - crop)
    return crops


def main():
    options = arguments(__doc__, STEPS, resumable=True)
    pairs, template = framed_pairs(options.data, Faces.load(options.data))
    rng, net, weights = np.random.default_rng(), DescriptorNet(), tensor(template.weights)
    if options.from_shipped:
        load_weights("descriptors", net)

    def loss_at(_):
        # One set to a batch, or its light and its artist would give the answer away.
        some = pairs[rng.choice(list(BATCH_SHARES), p=list(BATCH_SHARES.values()))]
        chosen = rng.choice(len(some), BATCH, replace=False)
        crops = tensor([network_input(c) for n in chosen for c in varied(rng, template, *some[n])])
        with half_precision():
            cells = net(channels_last(crops))
        similarity = torch.einsum("achw,bchw->abhw", cells[::2], cells[1::2]) * weights
        loss = 0
        for across, inverse_temperature in REGIONS.items():
            pool = nn.AvgPool2d(across, (across + 1) // 2)
            weight = pool(weights[None])[0]
            odds = pool(similarity) / (weight + 1e-3) * inverse_temperature
            log_likelihood = (odds.log_softmax(0) + odds.log_softmax(1)).diagonal().mean(-1) / 2
            loss -= (log_likelihood * weight).sum() / weight.sum()
        return loss

    train(net, loss_at, options.steps, 4e-3, CHECKPOINTS / "descriptors.pt")
    save_network("descriptors", net, (1, 1, HEIGHT, WIDTH))


if __name__ == "__main__":
    main()
