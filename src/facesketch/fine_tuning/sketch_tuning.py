"""Tuning the sketch guide to one artist."""

import numpy as np
from torch import Tensor

from facesketch import archive
from facesketch.faces.face import Face
from facesketch.faces.morph import morph
from facesketch.fine_tuning.loop import fit
from facesketch.fine_tuning.onnx_files import export
from facesketch.fine_tuning.sketch_examples import Example, skin_mask
from facesketch.fine_tuning.sketch_loss import run_batch, sketch_loss
from facesketch.fine_tuning.sketch_net import GuideNet
from facesketch.fine_tuning.sketch_views import training_view
from facesketch.inputs.images import to_bytes
from facesketch.portrait.adaptation import learn_hand, planes_of
from facesketch.portrait.guide import PADDED, network_of
from facesketch.synthesis.direction import Direction

_BATCH, _RATE = 6, 1e-4
_STIFFNESS = 0.005  # of the `morph` that takes a sketch's landmarks to its photo's


def tune_sketch_guide(direction: Direction, steps: int) -> None:
    """Train the guide further on the pairs of `direction`, which keeps the result."""
    rng, net = np.random.default_rng(0), GuideNet.from_onnx(network_of(direction).model)
    pairs = zip(direction.photos, direction.sketches, strict=True)
    examples = [_example(photo, sketch, direction) for photo, sketch in pairs]

    def loss_at(_: int) -> Tensor:
        views = [training_view(rng, examples[n]) for n in rng.integers(len(examples), size=_BATCH)]
        return sketch_loss(*run_batch(net, views))

    fit(net, loss_at, steps, _RATE)
    direction.learnt["guide"] = archive.as_array(export(net, (1, 4, *PADDED), free_axes=(2, 3)))
    learn_hand(direction)


def _example(photo: np.ndarray, sketch: np.ndarray, direction: Direction) -> Example:
    planes = planes_of(photo, direction)
    lines, matte = to_bytes(planes.lines * 255), to_bytes(planes.matte * 255)
    landmarks = Face(photo).frame_landmarks
    warped = morph(sketch, Face(sketch).frame_landmarks, landmarks, _STIFFNESS)
    skin, known = skin_mask(photo, landmarks, matte), np.full_like(matte, 255)
    example = Example(photo, sketch, warped, matte, skin, known, by_landmarks=warped)
    example.register(lines)
    return example
