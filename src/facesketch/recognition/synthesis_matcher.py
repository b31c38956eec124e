"""Wang and Tang's search: bring both sides into one modality, then classify."""

import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from facesketch import archive
from facesketch.errors import SettingsError, StyleError
from facesketch.execution.executor import Executor, Threads
from facesketch.faces.face import Face
from facesketch.portrait.guide import network_of, spread_over
from facesketch.portrait.methods import method_from_json, method_to_json, name_of_method
from facesketch.recognition.appearance import LENGTHS, appearance, hidden_entries, mirrored
from facesketch.recognition.calibration import Calibration
from facesketch.recognition.classifiers import CLASSIFIERS, Classifier, as_samples, classifier_for
from facesketch.recognition.matcher import Matcher
from facesketch.synthesis.direction import Direction, Method, Request

log = logging.getLogger("facesketch")

# The modality that both sides are brought into: the paper's first strategy, and its second.
STRATEGIES = ("sketch", "photo")
FEWEST_PAIRS = 10
_MOST_PAIRS = 153  # synthesized for the classifier; each costs a search through all the pairs
_FITTING = Lock()  # a fit uses every core, so threads take turns


def check_strategy(strategy: str) -> None:
    if strategy not in STRATEGIES:
        raise SettingsError(f"strategy must be {' or '.join(STRATEGIES)}, not {strategy!r}")


def fit_on_pairs(classifier: str | Classifier, first: ArrayLike, second: ArrayLike) -> Classifier:
    """A classifier fitted to two N×D tables of appearance vectors, whose rows i show one person.

    `classifier` is a name such as "rs-lda", or a classifier whose settings are copied. Mirror
    images are added, and count as N more people. Other features cannot be mirrored, and raise
    `SettingsError`: give those to the classifier's own `fit`.
    """
    first, second = as_samples(first), as_samples(second)
    if first.shape != second.shape or first.shape[1] not in LENGTHS:
        raise SettingsError(
            f"fit_on_pairs takes two N×{LENGTHS[0]} tables of appearance vectors, not "
            f"{first.shape} and {second.shape}; for other features, use the classifier's own fit"
        )
    sides = [np.vstack([side, mirrored(side)]) for side in (first, second)]
    return classifier_for(classifier).fit(np.vstack(sides), np.tile(np.arange(2 * len(first)), 2))


def _synthesized(
    direction: Direction, method: Method, image: np.ndarray, exclude: int | None = None
) -> np.ndarray:
    """The appearance vector of what `method` draws from an aligned image."""
    return appearance(method.draw(image, direction, Request("average", exclude=exclude)))


def _leave_one_out(direction: Direction, method: Method, face: int) -> np.ndarray:
    sources = direction.photos if direction.to_sketch else direction.sketches
    return _synthesized(direction, method, sources[face], exclude=face)


class _Fit(NamedTuple):
    classifier: Classifier
    calibration: Calibration


@dataclass(eq=False)
class SynthesisMatcher(Matcher):
    """Synthesizes one side of a search in the other's modality, and embeds both by a classifier.

    Fitting takes seconds, and most styles are only ever drawn with, so it is put off until the
    matcher is first used.

    classifier: the kind and settings to fit. It stays unfitted itself.
    """

    KIND = "style matcher"

    direction: Direction
    method: Method
    classifier: Classifier
    _fit: _Fit | None = field(default=None, repr=False)

    @property
    def strategy(self) -> str:
        return "sketch" if self.direction.to_sketch else "photo"

    @property
    def description(self) -> str:  # type: ignore[override]
        return f"{name_of_method(self.method)} to {self.strategy}, {self._classifier_name}"

    @property
    def _classifier_name(self) -> str:
        kind = type(self.classifier)
        return next((name for name, ours in CLASSIFIERS.items() if ours is kind), kind.__name__)

    def fit(self, executor: Executor | None = None) -> _Fit:
        """Fit the classifier and the calibration, unless that has been done."""
        if self._fit is None:
            with _FITTING:
                self._fit = self._fit or self._new_fit(executor or Threads())
        return self._fit

    def fitted(self, stored: Callable[[], Matcher | None] = lambda: None) -> Matcher:
        # Another machine or release would round a second fit differently, and the gallery would
        # then refuse the very style that it was enrolled with.
        if (earlier := stored()) and self._has_the_inputs_of(earlier):
            return earlier
        self.fit()
        return self

    def _has_the_inputs_of(self, other: Matcher) -> bool:
        if not isinstance(other, SynthesisMatcher):
            return False
        settings = [(one.strategy, one.method, one.classifier) for one in (self, other)]
        ours, theirs = self._style_arrays(), other._style_arrays()
        # Only a guide uses what the style learnt, which another release may learn differently.
        used = ("photos", "sketches") if self.method.patches_only else ours.keys() | theirs.keys()
        return settings[0] == settings[1] and all(
            name in ours and name in theirs and np.array_equal(ours[name], theirs[name])
            for name in used
        )

    def _new_fit(self, executor: Executor) -> _Fit:
        """Each training face is paired with a synthesis that uses none of its own patches."""
        log.info("Fitting the style's search (%s).", self.description)
        style = self.direction
        # A copy, so that its search index is freed afterwards.
        direction = Direction(style.photos, style.sketches, style.to_sketch, style.learnt)
        faces = spread_over(len(style.photos), _MOST_PAIRS).tolist()
        real = np.array([appearance(style.targets[face]) for face in faces])
        if len(np.unique(real, axis=0)) < FEWEST_PAIRS:
            raise StyleError(f"search needs {FEWEST_PAIRS} or more pairs that differ")
        label = f"Drawing {'sketches' if style.to_sketch else 'photos'} to learn search from"
        work = partial(_leave_one_out, direction, self.method)
        made = np.array(list(executor.map(work, faces, label)))
        # The matrices are small, and on one thread the result is the same for any count of cores.
        with threadpool_limits(1):
            classifier = fit_on_pairs(self.classifier, made, real)
            calibration = Calibration.fit(self._impostor_scores(made, real))
        # Rounded as a file stores it, so that a saved matcher gives exactly the same vectors.
        arrays = {
            name: np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else None)
            for name, array in classifier.fitted_arrays().items()
        }
        return _Fit(_restored(self.classifier, arrays), calibration)

    def _impostor_scores(self, made: np.ndarray, real: np.ndarray) -> list[np.ndarray]:
        """Each sketch's scores against other people's photos, by two-fold cross-validation."""
        rows = []
        for held_out in (np.arange(len(real)) % 2 == half for half in (0, 1)):
            fitted = fit_on_pairs(self.classifier, made[~held_out], real[~held_out])
            scores = fitted.embed(real[held_out]) @ fitted.embed(made[held_out]).T
            scores = scores if self.direction.to_sketch else scores.T
            rows += [np.delete(row, own) for own, row in enumerate(scores)]
        return rows

    def embed(self, face: Face, drawn: bool, hidden: np.ndarray | None = None) -> np.ndarray:
        classifier = self.fit().classifier
        image = face.as_sketch() if drawn else face.as_photo()
        if drawn == self.direction.to_sketch:
            vector = appearance(image)
        else:
            vector = _synthesized(self.direction, self.method, image)
        if hidden is not None:
            vector = np.where(hidden_entries(hidden), classifier.mean_, vector)
        return classifier.embed(vector[None])[0]

    def calibration_for(self, drawn: bool) -> Calibration:
        calibration = self.fit().calibration
        return calibration if drawn else calibration.unmeasured()

    def fingerprint(self) -> bytes:
        """Where a guide draws the gallery's photos, retraining it changes their vectors."""
        guided = self.direction.to_sketch and not self.method.patches_only
        return self.content + (network_of(self.direction).model if guided else b"")

    def own_state(self) -> tuple[dict[str, Any], archive.Arrays]:
        """What a style's file needs of it beside the pairs: its settings, and its fit if any."""
        if type(self.classifier) not in CLASSIFIERS.values():
            raise StyleError(
                f"a matcher with your own {self._classifier_name} cannot be stored in a file or a "
                "gallery; score with it in memory, or train with a built-in classifier"
            )
        info = {
            "strategy": self.strategy,
            "method": method_to_json(self.method),
            "classifier": self._classifier_name,
            "settings": self.classifier.get_params(),
        }
        if not (fit := self._fit):
            return info, {}
        return {**info, "calibration": asdict(fit.calibration)}, fit.classifier.fitted_arrays()

    @classmethod
    def restore(
        cls, direction: Direction, info: dict[str, Any], fitted: archive.Arrays
    ) -> SynthesisMatcher:
        """The inverse of `own_state`."""
        classifier = classifier_for(info["classifier"]).set_params(**info["settings"])
        matcher = cls(direction, method_from_json(info["method"]), classifier)
        if fitted:
            matcher._fit = _Fit(_restored(classifier, fitted), Calibration(**info["calibration"]))
        return matcher

    def _style_arrays(self) -> archive.Arrays:
        pairs = {"photos": self.direction.photos, "sketches": self.direction.sketches}
        return pairs | archive.nest("learnt", self.direction.learnt)

    def pack(self) -> bytes:
        self.fit()
        info, fitted = self.own_state()
        arrays = self._style_arrays() | archive.nest("classifier", fitted)
        return archive.pack(self.KIND, info, arrays)

    @classmethod
    def unpack(cls, info: dict[str, Any], arrays: archive.Arrays) -> SynthesisMatcher:
        to_sketch, learnt = info["strategy"] == "sketch", archive.under("learnt", arrays)
        direction = Direction(arrays["photos"], arrays["sketches"], to_sketch, learnt)
        return cls.restore(direction, info, archive.under("classifier", arrays))


def _restored(unfitted: Classifier, arrays: archive.Arrays) -> Classifier:
    classifier = classifier_for(unfitted)
    vars(classifier).update(arrays)
    return classifier
