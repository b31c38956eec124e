"""Fine-tuning a style's guides to its own artist."""

from typing import Any

import numpy as np

from facesketch import archive
from facesketch.errors import StyleError
from facesketch.faces.face import Face
from facesketch.faces.morph import morph
from facesketch.fine_tuning.sketch_examples import Example, skin_mask
from facesketch.inputs.images import to_bytes
from facesketch.portrait.adaptation import learn_hand, planes_of
from facesketch.portrait.guide import PADDED, network_of
from facesketch.style.style import Style

try:
    import onnx  # noqa: F401

    from facesketch.fine_tuning.loop import fit
    from facesketch.fine_tuning.onnx_files import export
    from facesketch.fine_tuning.photo_tuning import tune_photo_guide
    from facesketch.fine_tuning.sketch_loss import BATCH, sketch_loss
    from facesketch.fine_tuning.sketch_net import GuideNet
except ImportError as error:
    raise StyleError(
        "fine-tuning needs PyTorch; install facesketch with its train extra"
    ) from error


def _example(style: Style, photo: np.ndarray, sketch: np.ndarray) -> Example:
    planes = planes_of(photo, style.directions["sketch"])
    lines, matte = to_bytes(planes.lines * 255), to_bytes(planes.matte * 255)
    shape = Face(photo).frame_landmarks
    bent = morph(sketch, Face(sketch).frame_landmarks, shape, stiffness=0.005)
    skin, known = skin_mask(photo, shape, matte), np.full_like(matte, 255)
    example = Example(photo, sketch, bent, matte, skin, known, unfitted=bent)
    example.refit(lines)
    return example


def fine_tune(style: Style, steps: int = 500) -> None:
    """Train both guides a little further on the style's pairs. The style keeps the result."""
    rng = np.random.default_rng(0)
    examples = [_example(style, *pair) for pair in zip(style.photos, style.sketches, strict=True)]

    direction = style.directions["sketch"]
    net = GuideNet.from_onnx(network_of(direction).model)

    def loss_at(_: int) -> Any:
        return sketch_loss(net, rng, [examples[n] for n in rng.integers(len(examples), size=BATCH)])

    fit(net, loss_at, steps, rate=1e-4)
    direction.learnt["guide"] = archive.as_array(export(net, (1, 4, *PADDED), (2, 3)))
    learn_hand(direction)
    tune_photo_guide(style.directions["photo"], steps)
