"""Rebuild `assets/complexion.onnx`, which says how bright a face's skin is in a usual photo.

Its target is the skin's own level in evenly lit photos, which it cannot see, since the input is
divided by that level. Each photo's exposure is noise that averages out.
No label of a group is used.
"""

import numpy as np
from torch import nn

from facesketch import assets
from facesketch.faces import augment
from facesketch.faces.frame import Transform
from facesketch.faces.landmarks import frontal_eyes
from facesketch.faces.parser import skin_level
from facesketch.files import write_whole
from facesketch.inputs.images import is_grey, read_image, to_grey
from facesketch.learning.fitting import block, export, fit, tensor
from facesketch.portrait.complexion import CROP_EYES, FILE, LUMA, SIDE, complexion_input
from training.faces import Faces
from training.script import CHECKPOINTS, arguments

STEPS, BATCH = 2500, 48
_EVEN = 0.3  # the most that the logs of the two cheeks may differ
_CHEEKS = np.s_[20:30, 8:17], np.s_[20:30, 31:40]


def evenly_lit(data, faces, *, validation):
    """Colour crops, and the grey level of each one's skin."""
    numbers = faces.where(validation=validation, drawn=False, sources=("fairface", "utkface"))
    for row in faces.rows[numbers]:
        eyes = Transform(row["to_canvas"]).inverse(frontal_eyes(row["points"]))
        crop = Transform.fit(eyes, CROP_EYES).warp(read_image(data / row["file"]), (SIDE, SIDE))
        left, right = (np.log(crop[cheek].mean() + 1) for cheek in _CHEEKS)
        # A photo with no light pixel at all is simply underexposed.
        if not is_grey(crop) and abs(left - right) < _EVEN and crop.max() > 130:
            yield crop, float(skin_level(crop, CROP_EYES) @ LUMA)


def varied(rng, crop):
    crop = crop[:, :: rng.choice([-1, 1])] / np.float32(255)
    if rng.random() < 0.4:
        crop = augment.relight(rng, crop, 0.8)
    if rng.random() < 0.1:
        crop = np.dstack([to_grey(crop)] * 3)
    gain = np.exp(rng.normal(0, 0.25)) * np.exp(rng.normal(0, 0.03, 3) * (not is_grey(crop * 255)))
    crop = (crop ** float(np.exp(rng.normal(0, 0.1))) * np.float32(255 * gain)).clip(0, 255)
    return complexion_input(crop, float(skin_level(crop, CROP_EYES) @ LUMA))


def main():
    options, rng = arguments(__doc__, STEPS), np.random.default_rng(0)
    faces = Faces.load(options.data)
    training, validation = ([*evenly_lit(options.data, faces, validation=v)] for v in (False, True))
    net = nn.Sequential(
        *(block(3, 24, 2, size=4), block(24, 32, 2), block(32, 48, 2), block(48, 48, 2)),
        *(nn.Flatten(), nn.Dropout(0.2), nn.Linear(48 * 9, 1)),
    )

    def error(inputs, examples):
        wanted = tensor([np.log(skin / 255) for _, skin in examples])
        return (net(tensor(inputs))[:, 0] - wanted).square().mean()

    def loss_at(_):
        some = [training[n] for n in rng.integers(len(training), size=BATCH)]
        return 10 * error([varied(rng, crop) for crop, _ in some], some)

    def report():
        left = error([complexion_input(*one) for one in validation], validation).sqrt()
        return f"error {left:.3f} of a spread of {np.log([s for _, s in validation]).std():.3f}"

    fit(net, loss_at, options.steps, 3e-3, CHECKPOINTS / "complexion.pt", report, muon=True)
    write_whole(assets.FOLDER / FILE, export(net, (1, 3, SIDE, SIDE)))


if __name__ == "__main__":
    main()
