"""Half-length and group pictures, made from portraits that stop at the shoulders.

Images here are float32 RGB from 0 to 1. Places are in eye distances from the middle of the eyes.
"""

import string

import cv2
import numpy as np

from facesketch.faces.parser import Region
from facesketch.fine_tuning import augment
from training.labelled_people import bits


def backdrop(rng, scenes, shape):
    """A piece of a scene, a wall with lettering, or random shapes."""
    height, width = shape
    if (dice := rng.random()) < 0.7:
        scene = scenes[rng.integers(len(scenes))]
        side = int(min(scene.shape[:2]) * rng.uniform(0.25, 1))
        top, left = (rng.integers(length - side + 1) for length in scene.shape[:2])
        piece = scene[top : top + side, left : left + side][:, :: rng.choice([-1, 1])]
        piece = piece[..., rng.permutation(3)] if rng.random() < 0.3 else piece
        wall = cv2.resize(piece, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)
    elif dice < 0.85:
        wall = np.full((height, width, 3), _random_colour(rng) * 255, np.uint8)
        for _ in range(rng.integers(0, 7)):
            word = "".join(rng.choice(list(string.ascii_letters), 5))
            place, size = rng.integers(-40, width, 2).tolist(), rng.uniform(0.4, 2)
            cv2.putText(
                wall, word, place, 0, size, (_random_colour(rng) * 255).tolist(), int(2 * size)
            )
        wall = wall / np.float32(255)
    else:
        wall = augment.clutter(rng, (height, width, 3))
    wall = wall ** float(np.exp(rng.normal(0, 0.4)))
    return cv2.GaussianBlur(wall, (0, 0), rng.uniform(0.5, 2.5)) if rng.random() < 0.4 else wall


def _random_colour(rng):
    """A colour of cloth or paint: often nearly black, white or grey."""
    grey = rng.choice([rng.uniform(0.03, 0.2), rng.uniform(0.7, 0.95), rng.random()])
    return np.float32(grey + rng.normal(0, rng.choice([0.02, 0.2]), 3)).clip(0.02, 1)


def _folds(rng, shape):
    """Light and shade on cloth, about 1."""
    waves = augment.smooth_noise(rng, shape, rng.integers(8, 30))
    creases = np.exp(-np.square(waves * 4)) * augment.smooth_noise(rng, shape, 9).clip(0, 1)
    broad = augment.smooth_noise(rng, shape, 6) * 0.12 + waves * rng.uniform(0, 0.08)
    return np.exp(broad - creases * rng.uniform(0, 0.5))[..., None]


def cloth(rng, scenes, shape):
    """Plain, striped or patterned, and without folds."""
    plain = np.broadcast_to(_random_colour(rng), (*shape, 3))
    if (dice := rng.random()) < 0.65:
        return plain
    if dice < 0.8:
        stripes = np.sin(np.indices(shape, np.float32)[rng.integers(2)] * rng.uniform(0.4, 2))
        return np.where(stripes[..., None] > 0, plain, _random_colour(rng))
    small = backdrop(rng, scenes, (shape[0] // 4 + 1, shape[1] // 4 + 1))
    return np.tile(small, (4, 4, 1))[: shape[0], : shape[1]]


def over(below, above, alpha):
    """Alpha compositing: `above` on `below`, each an image or a colour, by an H×W `alpha`."""
    below, above = (np.broadcast_to(one, (*alpha.shape, 3)) for one in (below, above))
    below, above, alpha = (np.ascontiguousarray(one, np.float32) for one in (below, above, alpha))
    return cv2.blendLinear(above, below, alpha, 1 - alpha)


def with_headscarf(rng, scenes, photo, label):
    """The hair, ears and neck wrapped in cloth."""
    wrapped = np.isin(label, [bits(region) for region in (Region.HAIR, Region.BODY)])
    head = wrapped | (label & bits(Region.BACKGROUND, Region.CLOTHES) == 0)
    face = cv2.blur(np.float32(head & ~wrapped), (9, 9)) > 0.6
    scarf = (cv2.blur(np.float32(head), (21, 21)) > 0.25) & ~face
    fabric = cloth(rng, scenes, label.shape) * _folds(rng, label.shape)
    photo = over(photo, fabric, cv2.GaussianBlur(np.float32(scarf), (0, 0), 0.7))
    return photo, np.where(scarf, bits(Region.HAT), label)


class Figure:
    """A standing body, painted one limb at a time into `image`, `alpha` and `label`."""

    def __init__(self, rng, shape, to_view):
        self.rng, self.to_view = rng, to_view
        self.image = np.zeros((*shape, 3), np.float32)
        self.alpha, self.label = np.zeros(shape, np.float32), np.zeros(shape, np.uint16)
        self.light = _folds(rng, shape)

    def paint(self, discs, fabric, region=Region.CLOTHES):
        """The hull of `discs`, which are rows of x, y and radius, a little darker at its edge."""
        turns = np.exp(1j * np.linspace(0, 2 * np.pi, 12, endpoint=False))
        rim = np.concatenate([complex(x, y) + radius * turns for x, y, radius in discs])
        hull = cv2.convexHull(np.int32(8 * self.to_view(np.column_stack([rim.real, rim.imag]))))
        mask = cv2.fillConvexPoly(np.zeros(self.alpha.shape, "u1"), hull, 255, cv2.LINE_AA, 3)
        mask = mask / np.float32(255)
        roundness = 1 - self.rng.uniform(0, 0.6) * (1 - cv2.blur(mask, (5, 5)))
        painted = fabric * cv2.merge([roundness] * 3)
        self.image = over(self.image, painted, np.where(self.alpha > 0, mask, np.ceil(mask)))
        self.alpha = np.maximum(self.alpha, mask)
        self.label[mask > 0.5] = bits(region)

    def dress(self, top, trousers, skin):
        """Paint legs, a torso, arms and hands in a random pose, in these fabrics and skin."""
        rng, hip_x = self.rng, self.rng.normal(0, 0.6)
        half_width, neck, hips = rng.uniform(1.5, 2.7), rng.uniform(1.9, 2.4), rng.uniform(9, 12)
        middle, waist = rng.normal(0, 0.4), half_width * rng.uniform(0.6, 0.95)
        for side in (-1, 1):
            foot = hip_x + side * rng.uniform(0.6, 2.2), rng.uniform(20, 26), rng.uniform(0.6, 1.5)
            self.paint([(hip_x + side * waist / 2, hips, 1.3), foot], trousers)
        shoulders = [(middle + s * half_width, neck + rng.uniform(0.6, 1.3), 0.8) for s in (-1, 1)]
        hem = [(hip_x + side * waist, hips, 0.6) for side in (-1, 1)]
        self.paint([(0, neck, 0.8), *shoulders, *hem], top)
        bare = rng.choice(3, p=[0.65, 0.25, 0.1])  # how many of an arm's two halves are bare
        for side, (x, y, _) in zip((-1, 1), shoulders, strict=True):
            arm_angle = rng.exponential(0.25)
            elbow = np.array([x + side * 4.3 * np.sin(arm_angle), y + 4.3 * np.cos(arm_angle)])
            bend = rng.choice([rng.normal(0, 0.3), rng.uniform(-3, 3), rng.normal(-1.6, 0.3)])
            along = np.array([side * np.sin(bend), np.cos(bend)])
            wrist = elbow + along * rng.uniform(2.5, 3.8)
            limbs = [(x, y, 0.8), (*elbow, 0.68)], [(*elbow, 0.65), (*wrist, 0.45)]
            for number, limb in enumerate(limbs):
                self.paint(limb, *((skin, Region.BODY) if number + bare >= 2 else (top,)))
            palm = wrist + 0.9 * along
            self.paint([(*wrist, 0.38), (*palm, 0.6)], skin, Region.BODY)
            for spread in rng.normal(0, 0.45, (2, 2)):
                self.paint([(*palm, 0.35), (*palm + 1.2 * along + spread, 0.17)], skin, Region.BODY)
        self.image *= self.light
