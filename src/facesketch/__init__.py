"""Face photos to sketches, sketches to photos, and search by sketch.

Names load when first used, so that importing this costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facesketch.cases.cases import Cases as Cases
    from facesketch.errors import FacesketchError as FacesketchError
    from facesketch.evaluation.comparison import compare as compare
    from facesketch.evaluation.evaluate import evaluate as evaluate
    from facesketch.execution.cluster import Cluster as Cluster
    from facesketch.faces.face import align as align
    from facesketch.gallery.gallery import Gallery as Gallery
    from facesketch.gallery.metadata import Metadata as Metadata
    from facesketch.portrait.guided import Guided as Guided
    from facesketch.recognition.matchers import load_matcher as load_matcher
    from facesketch.recognition.own_recogniser import with_recogniser as with_recogniser
    from facesketch.recognition.vectors import appearance_vector as appearance_vector
    from facesketch.recognition.vectors import embed as embed
    from facesketch.recognition.vectors import score_matrix as score_matrix
    from facesketch.style.matching import fit_matcher as fit_matcher
    from facesketch.style.style import Style as Style
    from facesketch.synthesis.eigen import Eigen as Eigen
    from facesketch.synthesis.grid import Layer as Layer
    from facesketch.synthesis.lle import LLE as LLE
    from facesketch.synthesis.mrf import MRF as MRF
    from facesketch.synthesis.mwf import MWF as MWF

_HOMES = {
    "Cases": "cases.cases",
    "Cluster": "execution.cluster",
    "Eigen": "synthesis.eigen",
    "FacesketchError": "errors",
    "Gallery": "gallery.gallery",
    "Guided": "portrait.guided",
    "LLE": "synthesis.lle",
    "Layer": "synthesis.grid",
    "MRF": "synthesis.mrf",
    "MWF": "synthesis.mwf",
    "Metadata": "gallery.metadata",
    "Style": "style.style",
    "align": "faces.face",
    "appearance_vector": "recognition.vectors",
    "compare": "evaluation.comparison",
    "embed": "recognition.vectors",
    "evaluate": "evaluation.evaluate",
    "fit_matcher": "style.matching",
    "load_matcher": "recognition.matchers",
    "score_matrix": "recognition.vectors",
    "with_recogniser": "recognition.own_recogniser",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
