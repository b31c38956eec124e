"""The methods by name."""

from dataclasses import asdict, fields, replace
from typing import Any

from facesketch.errors import SettingsError, StyleError
from facesketch.portrait.guided import Guided
from facesketch.synthesis.direction import Method
from facesketch.synthesis.eigen import Eigen
from facesketch.synthesis.grid import Layer
from facesketch.synthesis.lle import LLE
from facesketch.synthesis.mrf import MRF
from facesketch.synthesis.mwf import MWF

METHODS: dict[str, type[Method]] = {
    "guided": Guided,
    "mwf": MWF,
    "mrf": MRF,
    "lle": LLE,
    "eigen": Eigen,
}
DEFAULT = "guided"


def method_for(chosen: str | Method, **settings: Any) -> Method:
    """A method by name, or the one given, with `settings` changed."""
    if not isinstance(chosen, Method):
        if not isinstance(chosen, str) or chosen not in METHODS:
            raise SettingsError(f"unknown method {chosen!r}; choose from {', '.join(METHODS)}")
        chosen = METHODS[chosen]()
    own = [field.name for field in fields(chosen)]
    if unknown := settings.keys() - own:
        raise SettingsError(
            f"{name_of_method(chosen)} has no setting {min(unknown)}; it has {', '.join(own)}"
        )
    return replace(chosen, **settings) if settings else chosen


def name_of_method(method: Method) -> str:
    return type(method).__name__.lower()


def method_to_json(method: Method) -> dict[str, Any]:
    """Only our own methods can be stored, since a file holds a method's name and not its code."""
    if type(method) not in METHODS.values():
        raise StyleError(
            f"a matcher that draws with your own {type(method).__name__} cannot be stored in a "
            "file or a gallery; score with it in memory, or train with a built-in method"
        )
    return {"chosen": name_of_method(method), **asdict(method)}


def method_from_json(saved: dict[str, Any]) -> Method:
    if "layers" in saved:
        saved = {**saved, "layers": tuple(Layer(**layer) for layer in saved["layers"])}
    return method_for(**saved)
