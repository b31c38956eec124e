"""Rebuild `assets/photo-portrait.onnx`, which guesses the photo of a sketch.

Its studio guess learns from CUFS and CUFSF, by SSIM and FSIM. Its portrait also learns from FS2K,
and from model-drawn sketches of CelebAMask-HQ, and MobileFaceNet judges whom it shows.
"""

import cv2
import numpy as np
import torch
from torch.nn import functional

from facesketch.faces.frame import Transform
from facesketch.faces.morph import pixel_grid
from facesketch.files import write_whole
from facesketch.fine_tuning import augment
from facesketch.fine_tuning.loop import tensor
from facesketch.fine_tuning.losses import ssim_loss
from facesketch.fine_tuning.onnx_files import export_in_half_precision, restore
from facesketch.fine_tuning.photo_loss import (
    grey_error,
    halved,
    run_guide,
    studio_loss,
    varied_sketch,
)
from facesketch.fine_tuning.photo_net import PhotoNet
from facesketch.inputs.images import to_grey
from facesketch.portrait.guide import PADDED
from facesketch.portrait.photos.head import FILE, WALL
from training import views
from training.likeness_loss import fsim
from training.loop import train
from training.photo_critic import Critic
from training.photo_data import REDNESS_RANGE, SIZE, load_examples
from training.photo_identity import Identity, face_crops
from training.script import CHECKPOINTS, arguments

STEPS = 5600
VIEW = (192, 240)
# Each slot of a batch takes one of these sets, with these chances. The studio sets come first.
SLOTS = [
    {"cuhk": 0.7, "ar": 0.3},
    {"xm2vts": 0.6, "ar": 0.2, "cufsf": 0.2},
    {"cufsf": 0.65, "fs2k": 0.35},
    {"fs2k": 1},
    {"fs2k": 0.6, "celebamask": 0.4},
    {"celebamask": 1},
]
# FS2K's bare lines are the hardest to learn, so the last steps show more of them.
LAST_SLOTS = [*SLOTS[:2], {"cufsf": 0.25, "fs2k": 0.75}, {"fs2k": 1}, {"fs2k": 1}, SLOTS[-1]]
_LAST_FROM = 0.625  # share of the steps
_STUDIO_SLOTS = 2
_IDENTITY_FROM = 0.125  # share of the steps; before it the portraits are too rough to judge
_REALISM_FROM = 0.357  # from here a critic judges the faces too, and identity counts for more
_IDENTITY_WEIGHTS = 0.45, 0.9  # of MobileFaceNet's vector, before that and after
_FEATURE_WEIGHT, _REALISM_WEIGHT = 0.7, 0.12  # of its feature maps, and of the critic
_FSIM_FROM, _FSIM_WEIGHT = 0.714, 1.5  # a share of the steps, and a weight
_STUDIO_WEIGHT, _STUDIO_SSIM_WEIGHT = 0.8, 0.5
_EDGE_WEIGHT, _MATTE_WEIGHT, _REDNESS_WEIGHT = 5, 0.8, 1.5  # in the portrait's loss
_REGION_WEIGHTS = 0.4, 0.4, 2  # of skin, hair and whites
_OFF_FACE_WEIGHT = 0.45  # of the portrait's pixels outside the face
_STRONG_SHARE, _LAST_STRONG_SHARE, _STUDIO_STRONG_SHARE = 0.7, 0.45, 0.25  # of much varied views
_STUDIO_EXPOSURE, _WALL_LIFT = 1.2, 0.2  # a gain, and the level that is added to the wall
_FACE = np.s_[:, None, 72:216, 32:160]  # of a batch of views
_GRID = pixel_grid(*VIEW)
_MIRROR = [1, 0, 2, 4, 3]  # of the five points


def view(rng, example, strong):
    """The guide's input, the planes wanted of it, and the five points, through a random crop."""
    middle = np.array(SIZE) / 2
    spread = 2.5 if strong else 1
    matrix = views.jitter(
        rng, middle, degrees=1.2 * spread, scale=0.02 * spread, shift=3, stretch=0.008 * spread
    )
    corner = middle - np.array(VIEW) / 2
    from_view, five = Transform.shift(*corner).then(Transform(matrix)), example["five"]
    if rng.random() < 0.5:
        from_view = Transform(np.array([[-1.0, 0, VIEW[0] - 1], [0, 1, 0]])).then(from_view)
        five = five[_MIRROR]
    lookup = cv2.transform(
        _GRID + augment.smooth_noise(rng, _GRID.shape, 5) * 0.6, from_view.matrix
    )
    studio, portrait, regions = (
        views.read_at(example[name], lookup) for name in ("studio", "portrait", "regions")
    )
    if example["source"] == "fs2k":  # its artists traced, but a witness's artist cannot
        lookup += augment.smooth_noise(rng, _GRID.shape, rng.integers(8, 20)) * rng.uniform(0, 0.5)
    sketch = cv2.remap(example["sketch"], lookup, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    planes = varied_sketch(rng, sketch / np.float32(255), regions[..., 1] if strong else None)
    return planes, studio, portrait, halved(regions), from_view.inverse(five)


def portrait_loss(made, portrait, regions):
    """The portrait's loss, and then the predicted and the real portrait before a plain wall."""
    grey, matte = tensor(portrait).unbind(3)
    regions = tensor(regions)
    predicted, target = (WALL + matte * (one - WALL) for one in (made.portrait, grey))
    face = functional.interpolate(regions[:, 1:2] + regions[:, 3:], None, 2.0)[:, 0]
    weight = _OFF_FACE_WEIGHT + (1 - _OFF_FACE_WEIGHT) * face
    loss = (grey_error(predicted, target, _EDGE_WEIGHT) * weight).mean()
    loss = loss + _MATTE_WEIGHT * functional.binary_cross_entropy_with_logits(made.matte, matte)
    each = functional.binary_cross_entropy_with_logits(
        made.regions, regions[:, 1:], reduction="none"
    )
    loss = loss + (each.mean((0, 2, 3)) * tensor(_REGION_WEIGHTS)).sum()
    redness = (regions[:, 0] - 0.5) * REDNESS_RANGE
    return (
        loss + _REDNESS_WEIGHT * ((made.redness[:, 0] - redness).abs() * regions[:, 1]).mean(),
        predicted,
        target,
    )


def fsim_loss(made, studio, slot):
    """1 − FSIM of one studio guess, at a studio's exposure and before its light wall."""
    real = tensor(to_grey(studio[slot][..., :3].copy())), tensor(studio[slot][..., 3])
    margins = 0, PADDED[1] - VIEW[0], 0, PADDED[0] - VIEW[1]
    predicted, target = (
        functional.pad(
            (_STUDIO_EXPOSURE * grey + _WALL_LIFT * (1 - matte))[None], margins, "replicate"
        )[0]
        for grey, matte in ((made.studio[slot], made.studio_matte[slot]), real)
    )
    outline = ssim_loss(predicted, target).mean()
    return (
        1
        - fsim(predicted, target, functional.pad(torch.ones(VIEW[::-1]), margins))
        + _STUDIO_SSIM_WEIGHT * outline
    )


def main():
    options = arguments(__doc__, STEPS, resumable=True)
    examples, rng = load_examples(options.data), np.random.default_rng()
    sources, is_validation = np.array(examples["source"]), np.array(examples["validation"])
    net, identity, sitters = PhotoNet(), Identity(options.data), {}

    critic = Critic((1, 32, 64, 96, 96))
    if options.from_shipped:
        restore(net, FILE.read_bytes())

    def pick(chances):
        source = rng.choice(list(chances), p=list(chances.values()))
        return rng.choice(np.flatnonzero((sources == source) & ~is_validation))

    @torch.no_grad()
    def sitter(number):
        if number not in sitters:
            sitters[number] = identity(tensor(examples[number]["sitter"])[None, None] / 255)[0][0]
        return sitters[number]

    def loss_at(step):
        progress = 1 if options.from_shipped else step / options.steps
        slots, strong_share = (
            (LAST_SLOTS, _LAST_STRONG_SHARE) if progress >= _LAST_FROM else (SLOTS, _STRONG_SHARE)
        )
        numbers = [*map(pick, slots)]
        strong = [
            rng.random() < (_STUDIO_STRONG_SHARE if n < _STUDIO_SLOTS else strong_share)
            for n in range(len(slots))
        ]
        batch = [view(rng, examples[n], one) for n, one in zip(numbers, strong, strict=True)]
        inputs, studio, portrait, regions, fives = zip(*batch, strict=True)
        made = run_guide(net, inputs)
        loss, predicted, target = portrait_loss(made, portrait, regions)
        loss = loss + _STUDIO_WEIGHT * studio_loss(made, np.array(studio[:_STUDIO_SLOTS]))
        if progress >= _FSIM_FROM:  # it is slow, so the studio slots take turns
            loss = loss + _FSIM_WEIGHT * fsim_loss(made, studio, step % _STUDIO_SLOTS)
        if progress < _IDENTITY_FROM:
            return loss
        if is_late := progress >= _REALISM_FROM:
            # The studio sets' photos are soft, so the critic's real faces are of the last slots.
            made_faces, real_faces = (
                (one[_FACE] - 0.5) * 5 for one in (predicted[1:], target[-3:])
            )
            loss = loss + _REALISM_WEIGHT * critic.loss(made_faces, real_faces)
        # The first slot is left out, since its few faces would be memorised.
        fives = np.array(fives[1:]) + rng.normal(0, 0.7, (len(fives) - 1, 5, 2))
        vectors, maps = identity(face_crops(predicted[1:], fives))
        with torch.no_grad():
            real_vectors, real_maps = identity(face_crops(target[1:], fives))
        for slot, number in enumerate(numbers[1:]):
            if sources[number] not in ("fs2k", "celebamask"):  # bent, so no longer quite the sitter
                real_vectors[slot] = sitter(number)
        for own, real in zip(maps, real_maps, strict=True):
            loss = loss + _FEATURE_WEIGHT / len(maps) * (own - real).abs().mean() / real.std()
        similarity = functional.cosine_similarity(vectors, real_vectors).mean()
        return loss + _IDENTITY_WEIGHTS[is_late] * (1 - similarity)

    def report():
        found = []
        for source in ("fs2k", "cufsf", "cuhk"):
            chosen, fixed = (
                np.flatnonzero((sources == source) & is_validation)[:24],
                np.random.default_rng(0),
            )
            batch = [view(fixed, examples[number], strong=False) for number in chosen]
            inputs, studio, portrait, regions, fives = zip(*batch, strict=True)
            made = run_guide(net, inputs)
            vectors = identity(face_crops(portrait_loss(made, portrait, regions)[1], fives))[0]
            similarity = functional.cosine_similarity(vectors, torch.stack([*map(sitter, chosen)]))
            error = studio_loss(made, np.array(studio))
            found.append(f"{source}: similarity {similarity.mean():.3f}, studio {error:.3f}")
        return "; ".join(found)

    train(net, loss_at, options.steps, 3e-3, CHECKPOINTS / "photo-guide.pt", report)
    write_whole(FILE, export_in_half_precision(net, (1, 1, *PADDED), free_axes=(2, 3)))


if __name__ == "__main__":
    main()
