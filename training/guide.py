"""Rebuild `assets/guide-sketch.onnx` and `assets/guide-photo.onnx`.

Artists move features, and a network trained on such pairs blurs. So at three points of training
each sketch is bent onto the network's own drawing of the photo, which sharpens the next drawings.
A last stage trains each guide on the metrics themselves.
"""

from copy import deepcopy
from functools import partial

import numpy as np

from facesketch import assets
from facesketch.faces.face import Face, align
from facesketch.inputs.images import read_image
from facesketch.learning.fitting import export, fit
from facesketch.learning.guide_net import GuideNet
from facesketch.learning.guide_training import BATCH, draw, sketch_loss
from facesketch.learning.photo_training import photo_loss
from facesketch.portrait.guide import PADDED
from training.data import SETS, london_faces, training_pairs
from training.guide_data import FRAME, example_of, model_labelled
from training.likeness_loss import photo_likeness_loss, sketch_likeness_loss
from training.script import CHECKPOINTS, arguments

REFITS = [0.08, 0.25, 0.55]  # shares of the steps


def main():
    options = arguments(__doc__, steps=19000)
    rng = np.random.default_rng(0)
    groups, validation = {name: [] for name in (*SETS, "london")}, []
    for pair in training_pairs(options.data):
        (validation if pair.validation else groups[pair.source]).append(example_of(pair))
    net, refitted = GuideNet(4, 5), 0

    def batch(shares):
        chosen = [list(groups.values())[index] for index in rng.choice(5, BATCH, p=shares)]
        return [group[rng.integers(len(group))] for group in chosen]

    def refit(with_london):
        net.eval()
        for name in SETS:
            for example in groups[name]:
                example.refit(draw(net, example.photo)[0])
        for path, points in london_faces(options.data).values() if with_london else ():
            smiling = align(path.parent.parent / "smiling" / path.name)
            for face in (Face(read_image(path), points[:2]), smiling):
                groups["london"].append(model_labelled(face, partial(draw, net)))
        net.train()

    def loss_at(step):
        nonlocal refitted
        stage = int(np.searchsorted(REFITS, step / options.steps))
        if stage > refitted:
            refitted = stage
            refit(with_london=stage == len(REFITS))
        shares = [0.23, 0.14, 0.25, 0.28, 0.1] if groups["london"] else [0.24, 0.16, 0.27, 0.33, 0]
        return sketch_loss(net, rng, batch(shares))

    def report():
        faithful = [example for example in validation if example.faithful]
        errors = [abs(draw(net, e.photo)[1] - e.sketch.astype(float))[FRAME] for e in faithful]
        return f"validation error {np.mean(errors):.2f}"

    def finish(name, model, loss, shares, steps, rate, kept=1):
        before = deepcopy(model.state_dict())
        checkpoint = CHECKPOINTS / f"guide-{name}-likeness.pt"
        fit(model, lambda _: loss(model, rng, batch(shares)), steps, rate, checkpoint)
        model.load_state_dict(
            {k: before[k] + kept * (v - before[k]) for k, v in model.state_dict().items()}
        )
        inputs = model.down[0][0][0].in_channels
        exported = export(model, (1, inputs, *PADDED), free_axes=(2, 3))
        (assets.FOLDER / f"guide-{name}.onnx").write_bytes(exported)

    steps = options.steps
    fit(net, loss_at, steps, 3e-3, CHECKPOINTS / "guide-sketch.pt", report)
    groups["london"].clear()
    refit(with_london=True)
    shares = [0.3, 0.12, 0.28, 0.13, 0.17]
    finish("sketch", net, sketch_likeness_loss, shares, steps * 17 // 19, 1e-3)

    reverse, shares = GuideNet(1, 4), [0.36, 0.22, 0.3, 0.12, 0]
    fit(
        reverse,
        lambda _: photo_loss(reverse, rng, batch(shares)),
        steps * 10 // 19,
        3e-3,
        CHECKPOINTS / "guide-photo.pt",
    )
    # Taken all the way, this stage ripples the hair to please FSIM.
    finish("photo", reverse, photo_likeness_loss, shares, steps * 4 // 19, 1e-3, kept=0.85)


if __name__ == "__main__":
    main()
