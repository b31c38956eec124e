"""Train the matcher's recogniser, which `training.matcher` then packs.

From a photo, a model-drawn sketch or a real one, it learns to give MobileFaceNet's vector for the
photo. On the way it learns that network's feature maps, as FitNets do (Romero et al., 2015).
"""

from collections import deque
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from facesketch.faces.arcface import SIDE
from facesketch.faces.morph import pixel_grid
from facesketch.fine_tuning import augment
from facesketch.fine_tuning.layers import block
from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from facesketch.recognition.subspace import unit
from training import views
from training.blends import Blends
from training.faces import CANVAS, MARGIN, Faces
from training.loop import train
from training.script import CHECKPOINTS, arguments
from training.sketcher import CAREFUL, QUICK, Recipe, load_sketcher
from training.teacher import DIMENSIONS, HINT_SCALE, Teacher
from training.validation import Validation
from training.weights import load_weights, save_network

STEPS = 11500
_BLEND_REUSE = 2.4  # times that each blend is used on average, since the teacher is slow
# How often a set's photo is shown, beside one of FairFace's.
FREQUENCIES = {"lfw": 2.0, "celebamask": 2.0, "fs2k": 2.0, "utkface": 0.8}
PERSON_SHARE = 0.5  # of a target that is the mean of the person's photos, where there are several
_HINT_WEIGHT, _HINT_DECAY = 1.5, 1.2  # at the first step, and what it loses by the last
_CROP_FACE = np.s_[:, :, 32:104, 24:88]  # of a batch of crops, the part that is all face
_GRID = pixel_grid(SIDE, SIDE) + MARGIN


class Stage(NamedTuple):
    """From the step `first` on: how many of each kind a batch holds, and which sketcher draws."""

    first: int
    photos: int
    model_drawn: int
    real: int
    blends: int
    sketcher: Recipe


# The stronger it gets, the better it memorises real sketches, so the fewer it is shown.
STAGES = [
    Stage(0, 40, 48, 8, 0, QUICK),
    Stage(2000, 36, 32, 4, 24, QUICK),
    Stage(6500, 42, 42, 0, 12, CAREFUL),
]


class Residual(nn.Module):
    """Like `photo_net.Residual`, but with the weights' names that `training/networks` holds."""

    def __init__(self, width):
        super().__init__()
        self.layers = nn.Sequential(block(width, width), block(width, width)[:2])
        nn.init.constant_(self.layers[1][1].weight, 0.3)

    def forward(self, planes):
        return self.layers(planes).add_(planes).relu_()


class RecogniserNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.middle = nn.Sequential(
            *(nn.PixelUnshuffle(4), block(16, 48), Residual(48)),
            *(block(48, 128, 2), Residual(128), Residual(128)),
        )
        self.coarse = nn.Sequential(block(128, 192, 2), Residual(192), Residual(192))
        self.head = nn.Sequential(
            block(192, 96, size=1), nn.Flatten(), nn.Dropout(0.05), nn.Linear(96 * 49, DIMENSIONS)
        )

    def maps(self, grey):
        """The 14×14 and 7×7 feature maps, from grey levels of 0 to 255."""
        inner = grey[_CROP_FACE]
        centred = grey - inner.mean((2, 3), keepdim=True)
        spread = centred[_CROP_FACE].square().mean((2, 3), keepdim=True).sqrt()
        middle = self.middle((centred / (spread + 2)).clamp(-4, 4))
        return middle, self.coarse(middle)

    def forward(self, grey):
        return self.head(self.maps(grey)[1])


class Hint(nn.Module):
    """From our feature map to a guess at the teacher's, which saw the face unmirrored."""

    def __init__(self, width):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(width, 128) for _ in range(2))

    def forward(self, planes, mirrored):
        cells = planes.permute(0, 2, 3, 1)
        plain, turned_back = self.layers[0](cells), self.layers[1](cells).flip(2)
        return torch.where(tensor(mirrored).bool()[:, None, None, None], turned_back, plain)


def targets_of(faces, vectors):
    """For each face, its photo's vector, moved toward those of the person's other photos."""
    vectors = vectors * (faces.rows["style"] < 0)[:, None]
    people = np.unique(faces.rows["person"], return_inverse=True)[1]
    sums = np.zeros((people.max() + 1, DIMENSIONS), np.float32)
    np.add.at(sums, people, vectors)
    mixed = (1 - PERSON_SHARE) * vectors + PERSON_SHARE * unit(sums)[people]
    return unit(mixed)[faces.rows["photo"]]


def view(rng, canvas, mirrored, distortion):
    """The crop, slightly misaligned, and warped by about `distortion` pixels as an artist might."""
    grid = _GRID
    if distortion:
        grid = grid + augment.smooth_noise(rng, grid.shape, rng.integers(3, 8)) * distortion
    matrix = views.jitter(
        rng, np.full(2, CANVAS / 2), degrees=1.5, scale=0.02, shift=0.9, stretch=0.012 * distortion
    ).astype(np.float32)
    crop = views.read_at(canvas, grid @ matrix[:, :2].T + matrix[:, 2])
    return crop[:, ::-1].copy() if mirrored else crop


def roughened(rng, photo):
    """The photo with its finest shapes disturbed, since the sketcher is more exact than artists."""
    if rng.random() < 0.5:
        photo = views.low_resolution(photo, rng.uniform(0.4, 0.9))
    slips = augment.smooth_noise(rng, _GRID.shape, rng.integers(12, 22)) * rng.uniform(0, 0.9)
    return views.read_at(photo * 255, _GRID - MARGIN + slips)


def obstructed(rng, crop):
    """Sometimes cut to the face, or with a region left out of the search."""
    if rng.random() < 0.12:
        crop = views.cropped(crop, *rng.integers(0, [22, 10, 22, 22]))
    if rng.random() < 0.05:
        left, top, width, height = rng.integers([0, 0, 25, 20], [60, 90, SIDE, 45])
        hidden = crop[top : top + height, left : left + width]
        hidden[:] = hidden.mean()
    return crop


def main():
    options = arguments(__doc__, STEPS, resumable=True)
    faces, rng = Faces.load(options.data), np.random.default_rng()
    teacher = Teacher(options.data, faces)
    sketchers = {recipe: load_sketcher(faces, recipe) for recipe in (QUICK, CAREFUL)}
    centre = teacher.vectors[faces.rows["style"] < 0].mean(axis=0)
    targets, validation = targets_of(faces, unit(teacher.vectors - centre)), Validation(faces)
    blends, recent = Blends(options.data, faces), deque(maxlen=3000)
    photos, sketches = (faces.where(validation=False, drawn=drawn) for drawn in (False, True))
    frequencies = np.array(
        [FREQUENCIES.get(source, 1.0) for source in faces.rows["source"][photos]]
    )
    net, to_hints = RecogniserNet(), nn.ModuleList(Hint(width) for width in (128, 192))
    if options.from_shipped:
        load_weights("recogniser", net)

    def example(number):
        """A canvas, and the vector and the hints to learn from it."""
        hints = (maps[faces.rows["photo"][number]] for maps in teacher.hints)
        return faces.canvases[number], targets[number], *hints

    def blend():
        photo, sketch = blends.make(rng)
        vector, hints = teacher.answer(photo)
        return sketch, unit(vector - centre), *hints

    def loss_at(step):
        reached = [one for one in STAGES if step >= one.first or options.from_shipped]
        first, plain, model_drawn, real, blended, recipe = reached[-1]
        numbers = rng.choice(photos, plain + model_drawn, p=frequencies / frequencies.sum())
        examples = [*map(example, [*numbers, *rng.choice(sketches, real)])]
        if blended:
            recent.extend(
                blend()
                for _ in range(round(blended / _BLEND_REUSE) if recent else recent.maxlen // 3)
            )
            examples += [recent[n] for n in rng.integers(len(recent), size=blended)]
        canvases, wanted, *hints = zip(*examples, strict=True)
        mirrored = rng.integers(2, size=len(examples))
        crops = [
            view(rng, canvas, flip, 1.8 * rng.random() ** 1.5 * (place >= plain))
            for place, (canvas, flip) in enumerate(zip(canvases, mirrored, strict=True))
        ]
        to_draw = crops[plain : plain + model_drawn]
        drawn = sketchers[recipe].draw(
            rng, [roughened(rng, crop) for crop in to_draw] if first else to_draw
        )
        drawn = [views.copied(rng, one, 0.1) for one in drawn + crops[plain + model_drawn :]]
        crops = [views.photographed(rng, crop) for crop in crops[:plain]] + drawn
        crops = tensor([obstructed(rng, crop) for crop in crops])[:, None] * 255

        with half_precision():
            maps = net.maps(channels_last(crops))
            vectors = net.head(maps[1])
            guesses = [layer(one, mirrored) for layer, one in zip(to_hints, maps, strict=True)]
        loss = 2 - 2 * functional.cosine_similarity(vectors.float(), tensor(wanted)).mean()
        for guess, hint in zip(guesses, hints, strict=True):
            error = functional.mse_loss(guess.float(), tensor(hint) / HINT_SCALE)
            loss = loss + error * (_HINT_WEIGHT - _HINT_DECAY * step / options.steps)
        return loss

    def vectors_of(numbers):
        crops = tensor(faces.canvases[numbers, None, MARGIN:-MARGIN, MARGIN:-MARGIN])
        with half_precision():
            vectors = torch.cat([net(part).float() for part in crops.split(64)]).numpy()
        return unit(vectors)

    def report():
        gallery, queries = vectors_of(validation.photos), vectors_of(validation.sketches)
        agreement = (queries * targets[validation.sketches]).sum(axis=1).mean()
        found = validation.summary(queries @ gallery.T, gallery @ gallery.T)
        return f"sketches' cosine to the teacher {agreement:.3f}; {found}"

    both = nn.ModuleList([net, to_hints])
    train(both, loss_at, options.steps, 3e-3, CHECKPOINTS / "recogniser.pt", report)
    save_network("recogniser", net, (1, 1, SIDE, SIDE))


if __name__ == "__main__":
    main()
