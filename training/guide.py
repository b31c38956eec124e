"""Rebuild `assets/guide-sketch.onnx`, the network that guesses how a photo would be drawn.

Artists move features, and a network trained on such pairs blurs. So at several points of training
each sketch is warped onto the network's own drawing of the photo, which sharpens the next drawings.
A last stage also trains it on the metrics themselves.
"""

from functools import partial

import numpy as np
import torch

from facesketch import assets
from facesketch.faces.face import Face, align
from facesketch.files import write_whole
from facesketch.fine_tuning.loop import channels_last, half_precision, tensor
from facesketch.fine_tuning.onnx_files import export
from facesketch.fine_tuning.sketch_loss import run_batch, sketch_loss
from facesketch.fine_tuning.sketch_net import GuideNet
from facesketch.fine_tuning.sketch_views import training_view
from facesketch.inputs.images import read_image
from facesketch.portrait.guide import FIRST_ARTIST, LINES, PADDED, PLANES, SOFT, pad, photo_input
from training import everyday_pairs
from training.data import SETS, london_faces, training_pairs
from training.faces import Faces
from training.guide_data import FRAME, example_of, model_labelled
from training.likeness_loss import likeness_loss
from training.loop import train
from training.script import CHECKPOINTS, arguments
from training.weights import load_weights, save_network

STEPS = 13500
REGISTRATIONS = [660, 1980, 4180, 6600, 11000]  # the steps at which sketches are registered anew
LONDON_FROM, METRICS_FROM = 4180, 6600  # steps
STUDIO, EVERYDAY = 5, 2  # examples of each kind in a batch
EVERYDAY_WEIGHT = 0.6  # of their loss
# How often CUHK, AR, XM2VTS, CUFSF and London are shown, before London joins and after.
SHARES = [0.26, 0.18, 0.3, 0.26, 0], [0.3, 0.14, 0.29, 0.13, 0.14]


@torch.no_grad()
def draw(net, photo, skin=None):
    """The sketch guide's planes for a photo, as bytes."""
    height, width = photo.shape[:2]
    planes = tensor(pad(photo_input(photo, skin))[None])
    with half_precision():
        drawn = net(channels_last(planes))
    drawn = drawn[0, :, :height, :width].contiguous().numpy()
    return np.rint(drawn.clip(0, 1) * 255).astype(np.uint8)


def main():
    options = arguments(__doc__, STEPS, resumable=True)
    rng, net = np.random.default_rng(), GuideNet(4, PLANES)
    if options.from_shipped:
        load_weights("guide", net)
    groups, validation = {name: [] for name in (*SETS, "london")}, []
    for pair in training_pairs(options.data):
        (validation if pair.validation else groups[pair.source]).append(example_of(pair))
    everyday = everyday_pairs.everyday_pairs(
        options.data, Faces.load(options.data), validation=False
    )
    registered_stage = 0

    def register(with_london):
        net.eval()
        for name in SETS:
            for example in groups[name]:
                example.register(draw(net, example.photo)[LINES])
        for pair in everyday:
            pair.register(draw(net, pair.photo, pair.skin)[FIRST_ARTIST + pair.style])
        groups["london"].clear()
        for path, points in london_faces(options.data).values() if with_london else ():
            smiling = align(path.parent.parent / "smiling" / path.name)
            for face in (Face(read_image(path), points[:2]), smiling):
                groups["london"].append(model_labelled(face, partial(draw, net)))
        net.train()

    def loss_at(step):
        nonlocal registered_stage
        progress = STEPS if options.from_shipped else step
        if (stage := np.searchsorted(REGISTRATIONS, progress, "right")) > registered_stage:
            registered_stage = stage
            register(with_london=progress >= LONDON_FROM)
        sets = rng.choice(list(groups), STUDIO, p=SHARES[bool(groups["london"])])
        batch = [training_view(rng, groups[s][rng.integers(len(groups[s]))]) for s in sets]
        pairs = [everyday[n] for n in rng.integers(len(everyday), size=EVERYDAY)]
        tensors = run_batch(
            net, batch + [everyday_pairs.training_view(rng, pair) for pair in pairs]
        )
        studio_loss = likeness_loss if progress >= METRICS_FROM else sketch_loss
        everyday_loss = everyday_pairs.loss(
            *(t[STUDIO:] for t in tensors), [p.style for p in pairs]
        )
        return studio_loss(*(t[:STUDIO] for t in tensors)) + EVERYDAY_WEIGHT * everyday_loss

    def report():
        faithful = [example for example in validation if example.faithful]
        errors = [abs(draw(net, e.photo)[SOFT] - e.sketch.astype(float))[FRAME] for e in faithful]
        return f"validation error {np.mean(errors):.2f}"

    train(net, loss_at, options.steps, 3e-3, CHECKPOINTS / "guide.pt", report)
    save_network("guide", net, (1, 4, *PADDED), free_axes=(2, 3))
    write_whole(assets.FOLDER / "guide-sketch.onnx", export(net, (1, 4, *PADDED), (2, 3)))


if __name__ == "__main__":
    main()
