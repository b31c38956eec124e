"""Tuning the photo guide's studio guess to one artist."""

import cv2
import numpy as np
from torch import Tensor

from facesketch import archive
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.fine_tuning.loop import fit
from facesketch.fine_tuning.onnx_files import export_in_half_precision, restore
from facesketch.fine_tuning.photo_loss import run_guide, studio_loss, studio_target, varied_sketch
from facesketch.fine_tuning.photo_net import PhotoNet
from facesketch.portrait.guide import PADDED
from facesketch.portrait.photos import head
from facesketch.portrait.photos.studio import FILE, learn_studio, studio_planes
from facesketch.synthesis.direction import Direction

_BATCH, _RATE = 4, 1e-4


def tune_photo_guide(direction: Direction, steps: int) -> None:
    """Train the built-in guide further on the pairs of `direction`, which keeps the result."""
    rng, net = np.random.default_rng(0), PhotoNet()
    restore(net, FILE.read_bytes())
    net.eval()  # a few faces of one studio would spoil its batch norms
    direction.learnt.pop("guide", None)
    pairs = [
        (sketch, studio_target(photo, studio_planes(sketch, direction)[3]))
        for photo, sketch in zip(
            direction.photos, map(head.cleaned, direction.sketches), strict=True
        )
    ]

    def view(number: int) -> tuple[np.ndarray, np.ndarray]:
        """A pair's input and target, moved a little and perhaps mirrored."""
        middle, step = (WIDTH / 2, HEIGHT / 2), rng.choice([-1, 1])
        matrix = cv2.getRotationMatrix2D(middle, rng.normal(0, 1), np.exp(rng.normal(0, 0.02)))
        matrix[:, 2] += rng.normal(0, 1.5, 2)
        sketch, wanted = (
            cv2.warpAffine(one[:, ::step], matrix, PADDED[::-1], borderMode=cv2.BORDER_REPLICATE)
            / np.float32(255)
            for one in pairs[number]
        )
        return varied_sketch(rng, sketch), wanted

    def loss_at(_: int) -> Tensor:
        inputs, wanted = zip(*map(view, rng.integers(len(pairs), size=_BATCH)), strict=True)
        return studio_loss(run_guide(net, inputs), np.array(wanted))

    fit(net, loss_at, steps, _RATE)
    direction.learnt["guide"] = archive.as_array(
        export_in_half_precision(net, (1, 1, *PADDED), free_axes=(2, 3))
    )
    learn_studio(direction)
