"""Fine-tuning a style's guides to its own artist."""

from facesketch.errors import StyleError
from facesketch.style.style import Style

try:
    import onnx  # noqa: F401

    from facesketch.fine_tuning.photo_tuning import tune_photo_guide
    from facesketch.fine_tuning.sketch_tuning import tune_sketch_guide
except ImportError as error:
    raise StyleError(
        "fine-tuning needs PyTorch; install facesketch with its train extra"
    ) from error


def fine_tune(style: Style, steps: int = 500) -> None:
    """Train both guides a little further on the style's pairs. The style keeps the result."""
    tune_sketch_guide(style.directions["sketch"], steps)
    tune_photo_guide(style.directions["photo"], steps)
