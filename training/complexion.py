"""Rebuild `assets/complexion.onnx`, which says how bright a face's skin is in a usual photo.

A photo's own skin level is mostly its exposure and its light. So the target is the mean level of
the faces that look most like it, in which those average out, and only partly its own. No label of a
group is used.
"""

import faiss
import numpy as np
from torch import nn

from facesketch import assets
from facesketch.faces.frame import Transform
from facesketch.faces.parser import LUMA, skin_level
from facesketch.files import write_whole
from facesketch.fine_tuning import augment
from facesketch.fine_tuning.layers import block
from facesketch.fine_tuning.loop import tensor
from facesketch.fine_tuning.onnx_files import export
from facesketch.inputs.images import is_grey, read_image, to_grey
from facesketch.portrait.complexion import CROP_EYES, FILE, SIDE, USUAL, complexion_input
from facesketch.recognition.subspace import unit
from training.faces import Faces, eyes_in_file
from training.loop import train
from training.script import CHECKPOINTS, arguments
from training.teacher import Teacher

STEPS, BATCH, LOSS_WEIGHT = 2500, 48, 10
LOOKALIKES = 30
# The lookalikes' share is over 1, since a mean of them falls short of the darkest and the lightest.
OWN_SHARE, LOOKALIKES_SHARE = 0.2, 1.7


def examples(data, faces, vectors, *, validation):
    """Pairs of an RGB crop and its target. `vectors` has the teacher's vector for every face."""
    crops, levels, numbers = [], [], []
    for source in ("fairface", "utkface"):
        own = []
        for number in faces.where(validation=validation, drawn=False, sources=(source,)):
            row = faces.rows[number]
            eyes = eyes_in_file(row)
            crop = Transform.fit(eyes, CROP_EYES).warp(read_image(data / row["file"]), (SIDE, SIDE))
            if not is_grey(crop):
                crops.append(crop)
                numbers.append(number)
                own.append(np.log(skin_level(crop, CROP_EYES) @ LUMA))
        levels += [*(own - np.median(own))]  # FairFace's photos are the dimmer
    levels, vectors = np.array(levels), unit(vectors[numbers] - vectors[numbers].mean(axis=0))
    nearest = faiss.knn(vectors, vectors, LOOKALIKES + 1)[1][:, 1:]
    targets = USUAL + OWN_SHARE * levels + LOOKALIKES_SHARE * levels[nearest].mean(axis=1)
    return list(zip(crops, targets, strict=True))


def planes_of(crop):
    return complexion_input(crop, float(skin_level(crop, CROP_EYES) @ LUMA))


def varied(rng, crop):
    crop = crop[:, :: rng.choice([-1, 1])] / np.float32(255)
    if rng.random() < 0.4:
        crop = augment.relight(rng, crop, 0.8)
    if rng.random() < 0.1:
        crop = np.dstack([to_grey(crop)] * 3)
    gain = np.exp(rng.normal(0, 0.25)) * np.exp(rng.normal(0, 0.03, 3) * (not is_grey(crop * 255)))
    crop = (crop ** float(np.exp(rng.normal(0, 0.1))) * np.float32(255 * gain)).clip(0, 255)
    return planes_of(crop)


def main():
    options, rng = arguments(__doc__, STEPS), np.random.default_rng(0)
    faces = Faces.load(options.data)
    vectors = Teacher(options.data, faces).vectors
    training, validation = (examples(options.data, faces, vectors, validation=v) for v in (0, 1))
    net = nn.Sequential(
        *(block(3, 24, 2, size=4), block(24, 32, 2), block(32, 48, 2), block(48, 48, 2)),
        *(nn.Flatten(), nn.Dropout(0.2), nn.Linear(48 * 9, 1)),
    )

    def error(inputs, some):
        wanted = tensor([target for _, target in some])
        return (net(tensor(inputs))[:, 0] - wanted).square().mean()

    def loss_at(_):
        some = [training[n] for n in rng.integers(len(training), size=BATCH)]
        return LOSS_WEIGHT * error([varied(rng, crop) for crop, _ in some], some)

    def report():
        rms = error([planes_of(crop) for crop, _ in validation], validation).sqrt()
        return f"error {rms:.3f} of a spread of {np.std([t for _, t in validation]):.3f}"

    train(net, loss_at, options.steps, 3e-3, CHECKPOINTS / "complexion.pt", report)
    write_whole(assets.FOLDER / FILE, export(net, (1, 3, SIDE, SIDE)))


if __name__ == "__main__":
    main()
