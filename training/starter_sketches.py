"""Rebuild `assets/starter/sketches`, and what the built-in style learns from them.

Each sketch is the guide network's drawing of a starter photo, redrawn in rendered strokes. No
pixel of it comes from a research set.
"""

import cv2
import numpy as np

from facesketch import archive, assets
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.files import write_whole
from facesketch.inputs.images import read_image, to_bytes, to_grey, write_image
from facesketch.portrait.adaptation import guess_sketch, planes_of
from facesketch.portrait.guide import LEVEL
from facesketch.portrait.pencil import combed, pencil
from facesketch.portrait.photos.studio import learn_studio
from facesketch.style.style import Style
from facesketch.synthesis.direction import Direction

SCALE = assets.STARTER_SKETCH_SCALE
PLAIN = {"shift": np.zeros((2, 2, 2), np.float32), "tone": np.arange(256, dtype=np.uint8)}


def main():
    photos, sketches = [], []
    for seed, path in enumerate(sorted(assets.STARTER_PHOTOS.glob("*.jpg"))):
        photo = read_image(path)
        photos.append(cv2.resize(photo, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))
        planes = planes_of(photos[-1], Direction(np.array(photos), np.empty(0), True))
        smooth = guess_sketch(planes, PLAIN, enlarged=True)
        rough = combed(*(planes[3:] - LEVEL)) * np.interp(smooth, [110, 200, 245], [5, 1.5, 0])
        large = (
            cv2.resize(image, (WIDTH * SCALE, HEIGHT * SCALE), interpolation=cv2.INTER_CUBIC)
            for image in (to_bytes(smooth + rough), to_grey(photo))
        )
        sketch = pencil(next(large), 1, next(large), seed)
        write_image(assets.STARTER_SKETCHES / path.name, sketch, quality=80)
        sketches.append(cv2.resize(sketch, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))
    style = Style([], np.array(photos), np.array(sketches), [])
    style.directions["sketch"].learnt = PLAIN
    learn_studio(style.directions["photo"])
    write_whole(assets.STARTER_LEARNT, archive.pack("learnt", {}, style.learnt()))


if __name__ == "__main__":
    main()
