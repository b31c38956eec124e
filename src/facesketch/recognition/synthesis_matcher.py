"""Wang and Tang's search: bring both sides into one modality, then classify."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from facesketch import archive
from facesketch.errors import SettingsError, StyleError
from facesketch.execution.executor import Executor
from facesketch.faces.face import Face
from facesketch.portrait.guide import network_of
from facesketch.portrait.methods import method_from_json, method_to_json, name_of_method
from facesketch.recognition.appearance import appearance, covered, mirrored
from facesketch.recognition.calibration import Calibration
from facesketch.recognition.classifiers import CLASSIFIERS, Classifier, classifier_for
from facesketch.recognition.matcher import Matcher
from facesketch.synthesis.direction import Direction, Method, Request

# What both sides become: the paper's first strategy, and its second.
STRATEGIES = ("sketch", "photo")
FEWEST_PAIRS = 10
_MOST_PAIRS = 153  # synthesized for the classifier; each costs a search through all the pairs


def check_strategy(strategy: str) -> None:
    if strategy not in STRATEGIES:
        raise SettingsError(f"strategy must be {' or '.join(STRATEGIES)}, not {strategy!r}")


def fit_on_pairs(classifier: str | Classifier, first: np.ndarray, second: np.ndarray) -> Classifier:
    """Row i of `first` and of `second` show one person. Mirror images count as other people."""
    sides = [np.vstack([side, mirrored(side)]) for side in (first, second)]
    return classifier_for(classifier).fit(np.vstack(sides), np.tile(np.arange(2 * len(first)), 2))


def _synthesized(
    direction: Direction, method: Method, image: np.ndarray, exclude: int | None = None
) -> np.ndarray:
    return appearance(method.draw(image, direction, Request("average", exclude=exclude)))


def _from_the_others(direction: Direction, method: Method, face: int) -> np.ndarray:
    sources = direction.photos if direction.to_sketch else direction.sketches
    return _synthesized(direction, method, sources[face], exclude=face)


@dataclass(eq=False)
class SynthesisMatcher(Matcher):
    KIND = "style matcher"

    direction: Direction
    method: Method
    classifier: Classifier
    calibration: Calibration

    @classmethod
    def fit(
        cls, direction: Direction, method: Method, classifier: str | Classifier, executor: Executor
    ) -> "SynthesisMatcher":
        """Fit `classifier` on real images against synthesized ones, none made from itself."""
        count = len(direction.photos)
        faces = np.linspace(0, count - 1, min(count, _MOST_PAIRS)).astype(int)
        work = partial(_from_the_others, direction, method)
        label = "Drawing sketches" if direction.to_sketch else "Drawing photos"
        made = np.array(list(executor.map(work, faces.tolist(), f"{label} to learn search from")))
        real = np.array([appearance(direction.targets[face]) for face in faces])
        if len(np.unique(real, axis=0)) < FEWEST_PAIRS:
            raise StyleError(f"search needs {FEWEST_PAIRS} or more pairs that differ")
        unrelated = []
        for held_out in (np.arange(len(faces)) % 2 == half for half in (0, 1)):
            partly = fit_on_pairs(classifier, made[~held_out], real[~held_out])
            scores = partly.embed(real[held_out]) @ partly.embed(made[held_out]).T
            scores = scores if direction.to_sketch else scores.T
            unrelated += [np.delete(row, own) for own, row in enumerate(scores)]
        return cls(
            direction, method, fit_on_pairs(classifier, made, real), Calibration.fit(unrelated)
        )

    @property
    def strategy(self) -> str:
        return STRATEGIES[not self.direction.to_sketch]

    @property
    def description(self) -> str:  # type: ignore[override]
        return f"{name_of_method(self.method)} to {self.strategy}, {self._classifier_name}"

    @property
    def _classifier_name(self) -> str:
        return next(name for name, kind in CLASSIFIERS.items() if kind is type(self.classifier))

    def embed(self, face: Face, drawn: bool, hidden: np.ndarray | None = None) -> np.ndarray:
        image = face.as_sketch() if drawn else face.as_photo()
        if drawn == self.direction.to_sketch:
            vector = appearance(image)
        else:
            vector = _synthesized(self.direction, self.method, image)
        if hidden is not None:
            vector = np.where(covered(hidden), self.classifier.mean_, vector)
        return self.classifier.embed(vector[None])[0]

    def calibration_for(self, drawn: bool) -> Calibration:
        return self.calibration if drawn else self.calibration.unmeasured()

    def fingerprint(self) -> bytes:
        """Where a guide draws the gallery's photos, retraining it changes their vectors."""
        guided = self.direction.to_sketch and not self.method.patches_only
        return self.content + (network_of(self.direction).model if guided else b"")

    def learnt(self) -> tuple[dict[str, Any], archive.Arrays]:
        """All of it but the pairs, which a style holds already."""
        info = {
            "strategy": self.strategy,
            "method": method_to_json(self.method),
            "classifier": self._classifier_name,
            "settings": self.classifier.get_params(),
            "calibration": asdict(self.calibration),
        }
        fitted = self.classifier.fitted().items()
        return info, {k: v.astype(np.float32) if v.dtype.kind == "f" else v for k, v in fitted}

    @classmethod
    def restore(
        cls, direction: Direction, info: dict[str, Any], fitted: archive.Arrays
    ) -> "SynthesisMatcher":
        classifier = classifier_for(info["classifier"]).set_params(**info["settings"])
        vars(classifier).update(fitted)
        method = method_from_json(info["method"])
        return cls(direction, method, classifier, Calibration(**info["calibration"]))

    def pack(self) -> bytes:
        info, fitted = self.learnt()
        pairs = {"photos": self.direction.photos, "sketches": self.direction.sketches}
        nested = archive.nest("classifier", fitted) | archive.nest("learnt", self.direction.learnt)
        return archive.pack(self.KIND, info, pairs | nested)

    @classmethod
    def unpack(cls, info: dict[str, Any], arrays: archive.Arrays) -> "SynthesisMatcher":
        to_sketch, learnt = info["strategy"] == "sketch", archive.under("learnt", arrays)
        direction = Direction(arrays["photos"], arrays["sketches"], to_sketch, learnt)
        return cls.restore(direction, info, archive.under("classifier", arrays))
