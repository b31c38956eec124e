"""Random views of a training face, and what cameras, artists and copiers do to them.

Images are float32, from 0 to 1. As in `augment`, the range of a random draw stands beside the draw.
"""

import cv2
import numpy as np

from facesketch.faces.landmarks import BROWS, EYE_PAIR, JAW, NOSE_BASE, fill_hull
from facesketch.fine_tuning import augment


def jitter(rng, middle, *, degrees, scale, shift, stretch=0.0):
    """A random 2×3 affine map about `middle`. Each amount is a standard deviation."""
    matrix = cv2.getRotationMatrix2D((0, 0), rng.normal(0, degrees), np.exp(rng.normal(0, scale)))
    matrix[:, :2] += rng.normal(0, stretch, (2, 2))
    matrix[:, 2] = middle - matrix[:, :2] @ middle + rng.normal(0, shift, 2)
    return matrix


def read_at(canvas, lookup):
    """A uint8 canvas's values at `lookup`, H×W×2."""
    view = cv2.remap(canvas, lookup, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return view / np.float32(255)


def low_resolution(image, share):
    small = cv2.resize(image, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)


def cropped(image, top, bottom, left, right):
    """As if the picture ended this many pixels inside each edge, which is then repeated."""
    height, width = image.shape
    kept = image[top : height - bottom, left : width - right]
    return cv2.copyMakeBorder(kept, top, bottom, left, right, cv2.BORDER_REPLICATE)


def thumbnail(rng, photo):
    """A crop of 112 rows, as an old record holds it: small, and cut to the face."""
    small = low_resolution(photo, rng.uniform(0.45, 0.75))
    margin = (112 - photo.shape[1]) // 2
    top, bottom, left, right = rng.integers([4, 0, 12, 12], [22, 6, 23, 23])
    return cropped(small, top, bottom, left - margin, right - margin)


def photographed(rng, photo, thumbnails=0.0):
    """Under another light, by a worse camera, and with the chance `thumbnails` as a thumbnail."""
    photo = photo ** float(np.exp(rng.normal(0, 0.25)))
    if rng.random() < 0.25:
        photo = augment.relight(rng, photo, 0.7)
    if rng.random() < thumbnails:
        photo = thumbnail(rng, photo)
    elif rng.random() < 0.2:
        photo = low_resolution(photo, rng.uniform(0.35, 0.8))
    return augment.degrade(rng, photo, 1.0) if rng.random() < 0.5 else photo


def pencil_filter(rng, photo):
    """A photo editor's pencil effect: the dark side of each edge, over some of the tone."""
    blurred = cv2.GaussianBlur(photo, (0, 0), rng.uniform(1, 4))
    lines = np.minimum((photo + 0.02) / (blurred + 0.02), 1) ** rng.uniform(2, 5)
    ink = 1 - lines * _tone(photo) ** rng.uniform(0.1, 0.8)
    return np.clip(1 - ink * (1 + 0.25 * rng.standard_normal(ink.shape, np.float32)), 0, 1)


def _tone(photo):
    """From 0 to 1, where the lit skin is 1."""
    height, width = photo.shape
    middle = photo[height // 3 : -height // 3 : 2, width // 3 : -width // 3 : 2]
    return np.minimum(photo / max(middle.mean() + 0.5 * middle.std(), 0.05), 1)


def shaded(rng, sketch, photo):
    """With the photo's light and shade added in grainy pencil, as portrait artists do."""
    shade = 1 - cv2.GaussianBlur(_tone(photo), (0, 0), rng.uniform(0.7, 2)) * rng.uniform(0.8, 1)
    grain = 1 + rng.uniform(0.05, 0.25) * augment.smooth_noise(rng, shade.shape, len(shade) // 2)
    return sketch * np.clip(1 - rng.uniform(0.3, 0.9) * shade * grain, 0, 1)


def fully_shaded(rng, sketch, points, photo=None):
    """As a finished portrait is: with the skin's tone hatched in, and perhaps the photo's."""
    inside = np.zeros(sketch.shape, np.float32)
    lift = np.array([0, np.ptp(points[:, 1]) * 0.4])
    outline = np.vstack([points, points[BROWS] - lift, points[-5:] + lift])
    fill_hull(inside, outline)
    for eye in points[EYE_PAIR].astype(int).tolist():
        cv2.ellipse(inside, eye, (5, 2), 0, 0, 360, 0.3, -1)
    shade = rng.uniform(0.1, 0.5) * cv2.GaussianBlur(inside, (0, 0), 0.8)
    if photo is not None:
        around = cv2.GaussianBlur(cv2.dilate(inside, np.ones((15, 15))), (0, 0), 3)
        shade = shade / 2 + (1 - _tone(photo)) * rng.uniform(0.5, 0.9) * around.clip(
            rng.random() ** 2
        )
        sketch = sketch ** rng.uniform(0.4, 1)
    stroke = np.eye(5, dtype=np.float32)[:: rng.choice([-1, 1])] / 5**0.5
    hatching = cv2.filter2D(rng.standard_normal(sketch.shape, np.float32), -1, stroke)
    shade = shade * (1 + rng.uniform(0.03, 0.15) * hatching)
    return cv2.GaussianBlur(sketch * (1 - shade).clip(0, 1), (0, 0), rng.uniform(0.3, 0.7))


def faxed(rng, sketch):
    """A contrast-stretched sketch in the frame, as bytes, thresholded to black and white."""
    sharp = sketch + 0.8 * (sketch - cv2.GaussianBlur(sketch.astype(np.float32), (0, 0), 0.7))
    return cv2.GaussianBlur(np.uint8(sharp > rng.uniform(150, 215)) * np.uint8(255), (0, 0), 0.55)


def copied(rng, sketch, black_and_white=0.15):
    """Lighter or heavier, and scanned. With the chance `black_and_white`, it is faxed instead."""
    if rng.random() < black_and_white:
        paper, ink = np.quantile(sketch[::3, ::3], [0.87, 0.003])
        grain = rng.standard_normal(sketch.shape, np.float32) * rng.uniform(0, 0.04)
        above = sketch + grain - float(ink + (paper - ink) * rng.uniform(0.5, 0.85))
        # A fax has finer pixels than the view, so its edges are still a little grey here.
        return np.clip(0.5 + above * rng.uniform(6, 25), 0, 1)
    sketch = sketch ** float(np.exp(rng.normal(0, 0.35)))
    if rng.random() < 0.15:
        sketch = augment.relight(rng, sketch, 0.3)
    return augment.degrade(rng, sketch, 0.9) if rng.random() < 0.5 else sketch


def disguised(rng, image, points):
    """Sometimes with a mask over the nose and mouth, dark glasses, or a patch anywhere."""
    if not np.isfinite(points).all():
        return image
    eyes, cover = points[EYE_PAIR], np.zeros(image.shape, np.uint8)
    size, dice = np.linalg.norm(eyes[1] - eyes[0]), rng.random()
    if dice < 0.14:
        bridge = eyes.mean(axis=0) + rng.uniform(0.25, 0.9) * (
            points[NOSE_BASE] - eyes.mean(axis=0)
        )
        outline = np.vstack([points[JAW[2 * rng.integers(2) :]], bridge])
        if rng.random() < 0.4:  # straight across, as a scarf or a painted box is
            outline = np.vstack([outline, bridge + np.outer([-1, 1], eyes[1] - eyes[0])])
        outline = outline + (outline - outline.mean(axis=0)) * rng.uniform(-0.15, 0.2)
        fill_hull(cover, outline)
        cloth = rng.random() + augment.smooth_noise(rng, image.shape, 14) * rng.choice([0, 0.06])
        return np.where(cover, cloth, image).clip(0, 1).astype(np.float32)
    if dice < 0.18:
        for eye in eyes.astype(int).tolist():
            cv2.circle(cover, eye, int(size * 0.38), 1, -1)
        return np.where(cover, image * rng.uniform(0, 0.3), image)
    if dice < 0.28:
        middle, reach = points[rng.integers(len(points))], size * rng.uniform(0.15, 0.6, 2)
        cv2.rectangle(cover, *((middle + s * reach).astype(int).tolist() for s in (-1, 1)), 1, -1)
        return np.where(cover, np.float32(rng.random()), image)
    return image
