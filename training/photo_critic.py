"""A patch critic, as in pix2pix (Isola et al., 2017), with a least-squares loss."""

from itertools import pairwise

import torch
from torch import nn

from facesketch.fine_tuning.loop import channels_last, half_precision


class Critic:
    """It is small and learns quickly, so a resumed run starts it afresh."""

    def __init__(self, widths):
        """`widths`: the input's channels, and then those of each layer that halves the size."""
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Conv2d(before, after, 4, 2, 1), nn.LeakyReLU(0.2))
            for before, after in pairwise(widths)
        )
        self.layers.append(nn.Conv2d(widths[-1], 1, 3))
        self.layers.to(memory_format=torch.channels_last)
        self.optimiser = torch.optim.Adam(self.layers.parameters(), 6e-4, (0.5, 0.99))

    def _maps(self, planes):
        maps = [channels_last(planes)]
        with half_precision():
            for layer in self.layers:
                maps.append(layer(maps[-1]))
        return [one.float() for one in maps[1:]]

    def loss(self, made, real, matching=0.0):
        """Learn from these N×C×H×W images, and return the adversarial loss of `made`.

        `matching` weighs the distance between the critic's features of the two, which must then be
        pairs (Wang et al., 2018).
        """
        self.layers.requires_grad_(True).zero_grad()
        *wanted, realness = self._maps(real)
        ((realness - 1).square().mean() + self._maps(made.detach())[-1].square().mean()).backward()
        self.optimiser.step()
        self.layers.requires_grad_(False)
        *features, realness = self._maps(made)
        loss = (realness - 1).square().mean()
        for predicted, target in zip(features, wanted, strict=True) if matching else ():
            scale = target.detach().std() * len(features)
            loss = loss + matching * (predicted - target.detach()).abs().mean() / scale
        return loss
