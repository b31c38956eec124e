"""A small network that draws a photo in the hand of each training artist.

It does not ship. It turns the 50,000 training photos into sketches for the other networks, since
real sketches are few. It is trained as pix2pix is (Isola et al., 2017), at its first use.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from facesketch.faces.morph import morph, pixel_grid
from facesketch.faces.paper import stretch_contrast
from facesketch.fine_tuning.layers import block
from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from training import views
from training.faces import CANVAS, STYLES
from training.loop import train
from training.script import CHECKPOINTS

BATCH, SIDE = 16, 96
_ADVERSARIAL_FROM = 600  # steps
_GRID = pixel_grid(SIDE, SIDE) + (CANVAS - SIDE) / 2


@dataclass(frozen=True)
class Recipe:
    name: str
    widths: tuple[int, int, int]  # channels at a half, a quarter and an eighth of the size
    steps: int
    realism: float  # the weight of the critic's loss
    exactness: float  # the weight of each pixel's own error
    shares: tuple[float, ...]  # of each style in training
    drawn: tuple[float, ...]  # and in what it draws


_MOSTLY_LINES = 0.34, 0.3, 0.14, 0.08, 0.14
# The quick one follows the photo closely. The careful one draws cleaner lines, and leaves more out.
QUICK = Recipe("sketcher", (16, 48, 64), 3500, 0.15, 1.0, (0.2,) * 5, (0.24, 0.24, 0.2, 0.16, 0.16))
CAREFUL = Recipe("careful-sketcher", (32, 64, 96), 5000, 0.4, 0.3, _MOSTLY_LINES, _MOSTLY_LINES)


class Sketcher(nn.Module):
    def __init__(self, recipe):
        super().__init__()
        self.recipe, (fine, middle, coarse) = recipe, recipe.widths
        self.fine = block(2, fine, 2, size=4)
        self.middle = nn.Sequential(block(fine, middle, 2), block(middle, middle))
        self.coarse = nn.Sequential(
            *(block(middle, coarse, 2), block(coarse, coarse)),
            *(block(coarse, coarse, dilation=2), block(coarse, middle, size=1)),
        )
        self.from_middle = nn.Sequential(
            block(middle, middle), block(middle, 4 * fine, size=1), nn.PixelShuffle(2)
        )
        self.out = nn.Sequential(block(fine, fine), nn.Conv2d(fine, 4 * len(STYLES), 3, padding=1))

    def forward(self, photos, styles):
        """N×H×W photos to sketches, each in its own style. H and W are multiples of 8."""
        mean, spread = (f(photos, (1, 2), keepdim=True) for f in (torch.mean, torch.std))
        planes = torch.stack([(photos - mean) / (spread + 0.02), torch.randn_like(photos) / 4], 1)
        with half_precision():
            fine = self.fine(channels_last(planes))
            middle = self.middle(fine)
            middle = middle + functional.interpolate(self.coarse(middle), scale_factor=2.0)
            every = self.out(fine + self.from_middle(middle)).unflatten(1, (-1, 4))
        own = functional.pixel_shuffle(every[torch.arange(len(photos)), styles].float(), 2)
        return (own[:, 0] + 1.5).sigmoid() * 1.04

    @torch.no_grad()
    def draw(self, rng, photos):
        """A sketch of each photo: mostly in an artist's hand, and some with shading added."""
        if not len(photos):
            return []
        styles = rng.choice(len(STYLES), len(photos), p=self.recipe.drawn)
        drawn = self(tensor(photos), torch.from_numpy(styles)).clamp(0, 1).numpy()
        sketches = []
        for photo, sketch in zip(photos, drawn, strict=True):
            dice = rng.random()
            if dice < 0.12:
                sketch = views.pencil_filter(rng, photo)
            elif dice < 0.24:
                sketch = views.shaded(rng, sketch, photo)
            elif dice < 0.65:  # artists leave out the faint marks that an unsure network makes
                sketch = cv2.GaussianBlur(sketch, (0, 0), rng.uniform(0.3, 0.7))
                sketch = np.minimum(sketch / rng.uniform(0.7, 0.95), 1) ** 1.5
            sketches.append(sketch)
        return sketches


def _pairs(faces):
    """For each style, photos and their sketches, at full contrast and in the photos' shapes."""
    rows, pairs = faces.rows, [[] for _ in STYLES]
    for number in faces.where(validation=False, drawn=True):
        row, sketch = rows[number], stretch_contrast(faces.canvases[number])
        if row["source"] != "fs2k":
            sketch = morph(sketch, row["points"], rows["points"][row["photo"]], stiffness=0.005)
        pairs[row["style"]].append((faces.canvases[row["photo"]], sketch))
    return pairs


def load_sketcher(faces, recipe=QUICK):
    net, checkpoint = Sketcher(recipe), CHECKPOINTS / f"{recipe.name}.pt"
    if not checkpoint.exists() or torch.load(checkpoint)["step"] < recipe.steps:
        _train(net, _pairs(faces), checkpoint)
    net.load_state_dict(torch.load(checkpoint)["model"])
    return net.eval().to(memory_format=torch.channels_last)


def _train(net, pairs, checkpoint):
    rng, recipe = np.random.default_rng(0), net.recipe
    first, second, third = recipe.widths
    critic = nn.Sequential(
        *(nn.Conv2d(1, first, 4, 2, 1), nn.LeakyReLU(0.2)),
        *(nn.Conv2d(first, second, 4, 2, 1), nn.LeakyReLU(0.2)),
        *(nn.Conv2d(second, third, 4, 2, 1), nn.LeakyReLU(0.2)),
        nn.Conv2d(third, len(STYLES), 3),
    ).to(memory_format=torch.channels_last)
    critic_optimiser = torch.optim.Adam(critic.parameters(), 1e-3, (0.5, 0.99))

    def example(style):
        matrix = views.jitter(rng, np.full(2, CANVAS / 2), degrees=5, scale=0.1, shift=9)
        lookup = (_GRID @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)
        lookup = lookup[:, :: rng.choice([-1, 1])].copy()
        photo, sketch = (
            views.read_at(c, lookup) for c in pairs[style][rng.integers(len(pairs[style]))]
        )
        return photo ** float(np.exp(rng.normal(0, 0.2))), sketch

    def realness(sketches, styles):
        with half_precision():
            return critic(sketches[:, None] * 4 - 3)[torch.arange(BATCH), styles].float()

    def loss_at(step):
        styles = torch.from_numpy(rng.choice(len(STYLES), BATCH, p=recipe.shares))
        photos, real = map(tensor, zip(*map(example, styles), strict=True))
        made = net(photos, styles)
        error = (made - real)[:, None]
        # Coarser errors count too, since an artist's line lies a pixel or two off.
        loss = sum(functional.avg_pool2d(error, n, n // 2).abs().mean() for n in (4, 8))
        loss = loss + recipe.exactness * error.abs().mean()
        if step < _ADVERSARIAL_FROM:
            return loss
        critic.requires_grad_(True).zero_grad()
        critic_loss = (realness(real, styles) - 1).square() + realness(
            made.detach(), styles
        ).square()
        critic_loss.mean().backward()
        critic_optimiser.step()
        critic.requires_grad_(False)
        return loss + recipe.realism * (realness(made, styles) - 1).square().mean()

    train(net, loss_at, recipe.steps, 2e-3, checkpoint)
