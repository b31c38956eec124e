"""The subspace classifiers of Wang and Tang's Table 1, and Liu's kernel discriminant.

There are far fewer samples than features, so `Classifier.fit` first reduces the samples to their
principal components, which loses nothing. Each classifier then only has to find a projection of
those.
"""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from facesketch.errors import SettingsError
from facesketch.recognition.subspace import (
    orthogonal_part,
    principal_axes,
    spectrum,
    split_classes,
    unit,
)

# What `fit` keeps for scikit-learn's classifier interface, and `embed` does not need.
_FOR_PREDICTION = ("classes_", "sample_classes_", "sample_vectors_")


class NotFittedError(SettingsError, AttributeError):
    """A classifier was used before `fit`."""


@dataclass
class Classifier:
    """The base of the classifiers, each of which is a scikit-learn classifier and transformer.

    `X` is always N×D, one sample a row, and `y` holds the N labels of the people shown. To
    recognise people who were not in the training set, compare their `embed` vectors.
    Misuse raises `SettingsError`, which is a `ValueError`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the projection. Without `y`, each sample is a different person."""
        self._check_settings()
        samples = as_samples(X).astype(np.float64, copy=False)
        if len(samples) < 2 or not np.ptp(samples, axis=0).any():
            raise SettingsError("a classifier needs a table of two or more different samples")
        labels = np.arange(len(samples)) if y is None else _as_labels(y, len(samples))
        vars(self).pop("projection_", None)  # or a failure below would leave half of each fit
        self.classes_, self.sample_classes_ = np.unique(labels, return_inverse=True)
        components = self._fit_components(samples)
        projections = self._projections(components, self.sample_classes_)
        self.ends_ = np.cumsum([one.shape[1] for one in projections])
        if not self.ends_[-1]:
            raise SettingsError("this classifier finds no direction in which the people differ")
        self.projection_ = np.hstack(projections)
        self.sample_vectors_ = self._normalised(components @ self.projection_)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The samples' N×d coordinates in the learnt subspace."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted; call fit first")
        samples = as_samples(X)
        if samples.shape[1] != self.n_features_in_:
            raise SettingsError(
                f"X has {samples.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return self._components(samples) @ self.projection_

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
        """`fit`, and then `transform` of the same samples."""
        return self.fit(X, y).transform(X)

    def embed(self, X: ArrayLike) -> np.ndarray:
        """N×d float32 unit vectors. The inner product of two is their faces' similarity.

        That is a cosine, or for an ensemble the mean of its members' cosines (the sum rule).
        """
        return self._normalised(self.transform(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """For each sample, the label of the most similar training sample."""
        nearest = (self.embed(X) @ self.sample_vectors_.T).argmax(axis=1)
        return self.classes_[self.sample_classes_[nearest]]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of the samples that `predict` labels correctly: the rank-1 accuracy."""
        predicted = self.predict(X)
        return float(np.mean(predicted == _as_labels(y, len(predicted))))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Change settings. The next `fit` checks and uses them."""
        if unknown := params.keys() - self.get_params().keys():
            raise SettingsError(f"{type(self).__name__} has no setting {min(unknown)}")
        vars(self).update(params)
        return self

    @property
    def n_features_in_(self) -> int:
        return len(self.mean_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "projection_")

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it need not be one of our dependencies.
        from sklearn.utils import ClassifierTags, Tags, TargetTags, TransformerTags

        return Tags("classifier", TargetTags(required=False), TransformerTags(), ClassifierTags())

    def fitted_arrays(self) -> dict[str, np.ndarray]:
        """The attributes that `embed` needs. Setting them on a new classifier restores it."""
        return {
            name: value
            for name, value in vars(self).items()
            if name.endswith("_") and name not in _FOR_PREDICTION
        }

    def _normalised(self, transformed: np.ndarray) -> np.ndarray:
        members = np.split(transformed, self.ends_[:-1], axis=1)
        return unit(np.hstack([unit(member) for member in members])).astype(np.float32)

    def _fit_components(self, samples: np.ndarray) -> np.ndarray:
        """Learn the principal axes, and return the samples' N×R components along them."""
        self.mean_ = samples.mean(axis=0)
        self.axes_ = principal_axes(samples - self.mean_)[1]
        return self._components(samples)

    def _components(self, samples: np.ndarray) -> np.ndarray:
        return (samples - self.mean_) @ self.axes_

    def _projections(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        """From N×R principal components, an R×d projection for each member of the ensemble."""
        raise NotImplementedError

    def _check_settings(self) -> None:
        for name, value in self.get_params().items():
            if name in _RANGES and not (name == "dimensions" and value is None):
                kind, least, most = _RANGES[name]
                if not (isinstance(value, kind) and least <= value <= most):
                    number = "a whole number" if kind is Integral else "a number"
                    limit = f" to {most}" if most < np.inf else ""
                    raise SettingsError(
                        f"{name} must be {number} from {least}{limit}, not {value!r}"
                    )


# Each setting's type, and its least and greatest value.
_RANGES: dict[str, tuple[Any, float, float]] = {
    **dict.fromkeys(("dimensions", "members", "degree"), (Integral, 1, np.inf)),
    **dict.fromkeys(("share", "fixed", "random", "bag"), (Real, 0, 1)),
    "seed": (Integral, 0, np.inf),
    "ridge": (Real, 1e-12, np.inf),
}


def as_samples(given: ArrayLike) -> np.ndarray:
    """N×D finite floats. Those that are float32 stay so."""
    try:
        samples = np.asarray(given)
        if samples.dtype != np.float32 and samples.dtype.kind != "c":
            samples = samples.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise SettingsError(f"X must be a dense table of numbers ({error})") from error
    if samples.ndim != 2 or not samples.size:
        raise SettingsError(f"X must be N×D, one sample a row, but its shape is {samples.shape}")
    if samples.dtype.kind == "c" or not np.isfinite(samples).all():
        raise SettingsError("X holds NaN, infinity or complex numbers")
    return samples


def _as_labels(given: ArrayLike, count: int) -> np.ndarray:
    try:
        labels = np.asarray(given)
    except ValueError as error:
        raise SettingsError(f"y must be a flat list of labels ({error})") from error
    if labels.shape != (count,):
        raise SettingsError(
            f"y must have one label for each of {count} samples, not {labels.shape}"
        )
    if any(label is None or label != label for label in labels.tolist()):
        raise SettingsError("y holds a missing label (None or NaN)")
    if len({isinstance(label, str) for label in labels.tolist()}) > 1:
        raise SettingsError("y must hold either names or numbers, and not both")
    return labels


def _scatters(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The between-class rows, and the variances and axes of the within-class scatter."""
    between, within = split_classes(rows, labels)
    variances, axes = principal_axes(within)
    if not len(variances) or len(between) < 2:
        raise SettingsError("this classifier needs two or more people, and two images of some")
    return between, variances, axes


def _fisher(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Fisher's discriminant: whiten the within-class scatter, then take the between-class axes."""
    between, variances, axes = _scatters(rows, labels)
    whiten = axes / np.sqrt(variances)
    return whiten @ principal_axes(between @ whiten)[1]


def _null_space(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The between-class axes in the null space of the within-class scatter."""
    between, within = split_classes(rows, labels)
    if len(between) < 2:
        raise SettingsError("this classifier needs two or more people")
    axes = principal_axes(within)[1]
    # With more samples than dimensions there is no null space; the axes of least variance stand in.
    axes = axes[:, : max(rows.shape[1] - len(between) + 1, 0)]
    return principal_axes(orthogonal_part(between, axes))[1]


def _split_spectrum(variances: np.ndarray, share: float, dimensions: int) -> tuple[int, float]:
    """How many leading axes keep their own variance, and the mean variance of all the others."""
    kept = min(int(share * len(variances)), len(variances) - 1)
    return kept, float(variances[kept:].sum() / (dimensions - kept))


@dataclass
class PCA(Classifier):
    """Eigenfaces (Turk and Pentland). It keeps the leading `dimensions`, or all for None."""

    dimensions: int | None = None

    def _projections(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        return [np.eye(rows.shape[1])[:, : self.dimensions]]


@dataclass
class Bayes(Classifier):
    """Moghaddam's likelihood of an intrapersonal difference, as a whitening.

    The leading `share` of the intrapersonal axes keep their own variances; the rest get their
    mean.
    """

    share: float = 0.5

    def _projections(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        _, variances, axes = _scatters(rows, labels)
        kept, rest = _split_spectrum(variances, self.share, rows.shape[1])
        axes = axes[:, :kept]
        inside = (axes / np.sqrt(variances[:kept])) @ axes.T
        return [inside + orthogonal_part(np.eye(rows.shape[1]), axes) / np.sqrt(rest)]


@dataclass
class Fisherface(Classifier):
    """LDA after PCA (Belhumeur et al.).

    The within-class scatter of N samples of C people has rank N − C at most. PCA keeps `share` of
    that many dimensions.
    """

    share: float = 0.35

    def _projections(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        kept = max(1, round(self.share * (len(rows) - len(np.unique(labels)))))
        leading = np.eye(rows.shape[1])[:, :kept]
        return [leading @ _fisher(rows[:, :kept], labels)]


@dataclass
class NullSpaceLDA(Classifier):
    """LDA in the null space of the within-class scatter (Chen et al.).

    It keeps the leading `dimensions`, or all for None.
    """

    dimensions: int | None = None

    def _projections(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        return [_null_space(rows, labels)[:, : self.dimensions]]


@dataclass
class DualSpaceLDA(Classifier):
    """LDA in the leading `share` of the within-class axes, and in the rest (Wang and Tang)."""

    share: float = 0.5

    def _projections(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        between, variances, axes = _scatters(rows, labels)
        kept, rest = _split_spectrum(variances, self.share, rows.shape[1])
        projections = [principal_axes(orthogonal_part(between, axes[:, :kept]))[1] / np.sqrt(rest)]
        if kept:
            whiten = axes[:, :kept] / np.sqrt(variances[:kept])
            projections.append(whiten @ principal_axes(between @ whiten)[1])
        return [np.hstack(projections)]


@dataclass
class RandomSamplingLDA(Classifier):
    """Wang and Tang's ensemble: `members` Fisherfaces and as many null-space classifiers.

    Each Fisherface sees the leading eigenfaces and a random choice of the others. `fixed` and
    `random` give their numbers as shares of N − C, for N samples of C people. Each null-space
    classifier sees a random `bag` share of the people. `seed` fixes these choices.
    """

    members: int = 10
    fixed: float = 0.3
    random: float = 0.35
    bag: float = 0.9
    seed: int = 0

    def _projections(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        rng, people, rank = np.random.default_rng(self.seed), np.unique(labels), rows.shape[1]
        full_rank = min(len(rows) - len(people), rank)
        fixed, random = max(1, round(self.fixed * full_rank)), round(self.random * full_rank)
        projections = []
        for _ in range(self.members):
            chosen = np.r_[:fixed, fixed + rng.permutation(rank - fixed)[:random]]
            projections.append(np.eye(rank)[:, chosen] @ _fisher(rows[:, chosen], labels))
            bag = np.isin(labels, rng.permutation(people)[: max(2, round(self.bag * len(people)))])
            projections.append(_null_space(rows[bag], labels[bag]))
        return projections


@dataclass
class KernelDiscriminant(Classifier):
    """Liu et al.'s nonlinear discriminant: Fisher's criterion in a polynomial kernel's space.

    `degree` is the polynomial's. `ridge` is added to the within-class scatter, as a share of
    its mean variance.
    """

    degree: int = 2
    ridge: float = 0.1

    def _kernel(self, samples: np.ndarray) -> np.ndarray:
        return (unit(samples - self.mean_) @ self.samples_.T + 1) ** self.degree

    def _fit_components(self, samples: np.ndarray) -> np.ndarray:
        self.mean_ = samples.mean(axis=0)
        self.samples_ = unit(samples - self.mean_)
        kernel = self._kernel(samples)
        self.kernel_mean_ = kernel.mean(axis=0)
        centred = kernel - self.kernel_mean_
        values, vectors = spectrum(centred - centred.mean(axis=1, keepdims=True))
        self.axes_ = vectors / np.sqrt(values)
        return self._components(samples)

    def _components(self, samples: np.ndarray) -> np.ndarray:
        return (self._kernel(samples) - self.kernel_mean_) @ self.axes_

    def _projections(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        between, variances, axes = _scatters(rows, labels)
        floor = self.ridge * variances.mean()
        whiten = orthogonal_part(np.eye(rows.shape[1]), axes) / np.sqrt(floor)
        whiten += (axes / np.sqrt(variances + floor)) @ axes.T
        return [whiten @ principal_axes(between @ whiten)[1]]


CLASSIFIERS: dict[str, type[Classifier]] = {
    "pca": PCA,
    "bayes": Bayes,
    "fisherface": Fisherface,
    "null-space-lda": NullSpaceLDA,
    "dual-space-lda": DualSpaceLDA,
    "rs-lda": RandomSamplingLDA,
    "kernel": KernelDiscriminant,
}


def classifier_for(chosen: str | Classifier) -> Classifier:
    """An unfitted classifier, by name or like the one given."""
    if isinstance(chosen, Classifier):
        return type(chosen)(**chosen.get_params())
    if not isinstance(chosen, str) or chosen not in CLASSIFIERS:
        raise SettingsError(f"unknown classifier {chosen!r}; choose from {', '.join(CLASSIFIERS)}")
    return CLASSIFIERS[chosen]()
