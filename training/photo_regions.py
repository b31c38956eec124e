"""A small network that labels the regions of the photo guide's training photos.

It does not ship. Only CelebAMask-HQ has masks, so it learns from those, at its first use, and then
labels the photos that artists have drawn.
"""

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from facesketch.fine_tuning import augment
from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from facesketch.fine_tuning.sketch_net import GuideNet
from training import views
from training.loop import train
from training.script import CHECKPOINTS

BACKGROUND, SKIN, HAIR, WHITES, CLOTHES = range(5)  # the whites are the eyes and the open mouth
# Our region for each of CelebAMask-HQ's labels. Lenses show skin, and so count as skin.
FROM_CELEBAMASK = np.full(19, SKIN, np.uint8)
FROM_CELEBAMASK[[0, 13]] = BACKGROUND, HAIR
FROM_CELEBAMASK[[4, 5, 10]] = WHITES
FROM_CELEBAMASK[[14, 15, 18]] = CLOTHES
UNKNOWN = 255
_STEPS, _BATCH, _VIEW = 1200, 8, (192, 256)


class Labeller(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = GuideNet(3 * 4, 5)

    def forward(self, photos):
        """From N×H×W×3, 0 to 1, to each region's log odds at half that size."""
        planes = functional.pixel_unshuffle(photos.permute(0, 3, 1, 2), 2)
        planes = (planes - planes.mean((1, 2, 3), keepdim=True)) * 4
        with half_precision():
            return self.layers(channels_last(planes)) * 8

    @torch.no_grad()
    def shares(self, photo):
        """H×W×5: each region's probability, for an RGB photo whose sides are multiples of 32."""
        odds = self(tensor(photo[None]) / 255)[0].permute(1, 2, 0).numpy()
        return torch.from_numpy(cv2.resize(odds, photo.shape[1::-1])).softmax(2).numpy()


def _varied(rng, photo, labels):
    """A random view, often before a plain wall as in the studio sets."""
    middle = np.array(labels.shape[::-1]) / 2
    matrix = views.jitter(rng, middle, degrees=4, scale=0.07, shift=7)
    matrix[:, 2] -= middle - np.array(_VIEW) / 2
    photo = cv2.warpAffine(photo, matrix, _VIEW, borderMode=cv2.BORDER_REPLICATE) / np.float32(255)
    labels = cv2.warpAffine(labels, matrix, _VIEW, flags=cv2.INTER_NEAREST, borderValue=UNKNOWN)
    if rng.random() < 0.3:
        wall = np.float32(rng.uniform(0.3, 1.2) + rng.normal(0, 0.1, 3)).clip(0, 1)
        behind = cv2.blur(np.float32((labels == BACKGROUND) | (labels == UNKNOWN)), (3, 3))
        photo += behind[..., None] * (wall - photo)
        labels[labels == UNKNOWN] = BACKGROUND
    photo = photo ** float(np.exp(rng.normal(0.1, 0.3)))
    photo *= np.exp(rng.normal(-0.15, 0.25) + rng.normal(0, 0.07, 3)).astype(np.float32)
    photo = augment.degrade(rng, photo, 1.3) if rng.random() < 0.3 else photo.clip(0, 1)
    step = rng.choice([-1, 1])
    return photo[:, ::step], labels[:, ::step][::2, ::2]


def trained_labeller(photos, labels):
    """From photos on the canvas and their regions."""
    net, rng = Labeller(), np.random.default_rng(0)
    weights = tensor([1, 1, 1, 2, 1])

    def loss_at(_):
        chosen = rng.integers(len(photos), size=_BATCH)
        shown, wanted = zip(*(_varied(rng, photos[n], labels[n]) for n in chosen), strict=True)
        wanted = torch.from_numpy(np.array(wanted)).long()
        return functional.cross_entropy(net(tensor(shown)), wanted, weights, ignore_index=UNKNOWN)

    train(net, loss_at, _STEPS, 4e-3, CHECKPOINTS / "photo-regions.pt")
    return net.eval()
