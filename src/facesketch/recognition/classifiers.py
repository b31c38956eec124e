"""The subspace classifiers of Wang and Tang's Table 1, and Liu's kernel discriminant.

`fit` finds the samples' own span once, and each classifier then works in those few coordinates.
Two faces are compared by the inner product of their `embed` vectors, a mean of cosines.
"""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from facesketch.errors import SettingsError
from facesketch.recognition.subspace import outside, principal_axes, spectrum, split_classes, unit


@dataclass
class Classifier:
    def fit(self, samples: np.ndarray, labels: Any = None) -> Self:
        """`samples` is N×D, and `labels` says which of them show one person."""
        samples = np.asarray(samples, np.float64)
        if samples.ndim != 2 or len(samples) < 2 or not np.ptp(samples, axis=0).any():
            raise SettingsError("a classifier needs a table of two or more different samples")
        labels = np.arange(len(samples)) if labels is None else np.asarray(labels)
        parts = self._discriminate(self._span(samples), labels)
        self.projection_ = np.hstack(parts)
        self.ends_ = np.cumsum([part.shape[1] for part in parts])
        return self

    def transform(self, samples: np.ndarray) -> np.ndarray:
        return self._coordinates(np.asarray(samples)) @ self.projection_

    def fit_transform(self, samples: np.ndarray, labels: Any = None) -> np.ndarray:
        return self.fit(samples, labels).transform(samples)

    def embed(self, samples: np.ndarray) -> np.ndarray:
        """Unit vectors, in which each of an ensemble's members has an equal say: the sum rule."""
        parts = np.split(self.transform(samples), self.ends_[:-1], axis=1)
        return unit(np.hstack([unit(part) for part in parts])).astype(np.float32)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return asdict(self)

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise SettingsError(f"{type(self).__name__} has no setting {min(unknown)}")
        vars(self).update(params)
        return self

    def fitted(self) -> dict[str, np.ndarray]:
        """What `fit` learnt. Setting these attributes on a new classifier restores it."""
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def _span(self, samples: np.ndarray) -> np.ndarray:
        """Learn the coordinates, ordered by variance, and return those of `samples`."""
        self.mean_ = samples.mean(axis=0)
        self.axes_ = principal_axes(samples - self.mean_)[1]
        return self._coordinates(samples)

    def _coordinates(self, samples: np.ndarray) -> np.ndarray:
        return (samples - self.mean_) @ self.axes_

    def _discriminate(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        """One projection of the coordinates for each member of the ensemble."""
        raise NotImplementedError


def _within(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    between, within = split_classes(rows, labels)
    variances, axes = principal_axes(within)
    if not len(variances) or len(between) < 2:
        raise SettingsError("this classifier needs two or more people, and two images of some")
    return between, variances, axes


def _fisher(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    between, variances, axes = _within(rows, labels)
    whiten = axes / np.sqrt(variances)
    return whiten @ principal_axes(between @ whiten)[1]


def _null_space(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    between, within = split_classes(rows, labels)
    axes = principal_axes(within)[1]
    # With more samples than dimensions there is no null space; the quietest axes stand in.
    axes = axes[:, : max(rows.shape[1] - len(between) + 1, 0)]
    return principal_axes(outside(between, axes))[1]


def _split_spectrum(variances: np.ndarray, share: float, dimensions: int) -> tuple[int, float]:
    """How many leading axes to trust, and the one variance that stands for all the others."""
    kept = min(int(share * len(variances)), len(variances) - 1)
    return kept, float(variances[kept:].sum() / (dimensions - kept))


@dataclass
class PCA(Classifier):
    """Eigenfaces (Turk and Pentland). `dimensions=None` keeps them all."""

    dimensions: int | None = None

    def _discriminate(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        return [np.eye(rows.shape[1])[:, : self.dimensions]]


@dataclass
class Bayes(Classifier):
    """Moghaddam's likelihood of an intrapersonal difference, as a whitening.

    The leading `share` of the intrapersonal axes keep their own variances; the rest share one.
    """

    share: float = 0.5

    def _discriminate(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        _, variances, axes = _within(rows, labels)
        kept, rest = _split_spectrum(variances, self.share, rows.shape[1])
        axes = axes[:, :kept]
        inside = (axes / np.sqrt(variances[:kept])) @ axes.T
        return [inside + outside(np.eye(rows.shape[1]), axes) / np.sqrt(rest)]


@dataclass
class Fisherface(Classifier):
    """LDA after PCA (Belhumeur et al.).

    PCA keeps `share` of the N − classes dimensions that leave the within-class scatter regular.
    """

    share: float = 0.35

    def _discriminate(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        kept = max(1, round(self.share * (len(rows) - len(np.unique(labels)))))
        leading = np.eye(rows.shape[1])[:, :kept]
        return [leading @ _fisher(rows[:, :kept], labels)]


@dataclass
class NullSpaceLDA(Classifier):
    """The between-class axes where no person's images differ (Chen et al.)."""

    dimensions: int | None = None

    def _discriminate(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        return [_null_space(rows, labels)[:, : self.dimensions]]


@dataclass
class DualSpaceLDA(Classifier):
    """LDA in the leading `share` of the within-class axes, and in the rest (Wang and Tang)."""

    share: float = 0.5

    def _discriminate(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        between, variances, axes = _within(rows, labels)
        kept, rest = _split_spectrum(variances, self.share, rows.shape[1])
        parts = [principal_axes(outside(between, axes[:, :kept]))[1] / np.sqrt(rest)]
        if kept:
            whiten = axes[:, :kept] / np.sqrt(variances[:kept])
            parts.append(whiten @ principal_axes(between @ whiten)[1])
        return [np.hstack(parts)]


@dataclass
class RandomSamplingLDA(Classifier):
    """Wang and Tang's ensemble: `members` Fisherfaces and as many null-space classifiers.

    Each Fisherface sees the leading eigenfaces and random others; `fixed` and `random` give their
    numbers as shares of N − classes. Each null-space classifier sees a `bag` share of the people.
    """

    members: int = 10
    fixed: float = 0.3
    random: float = 0.35
    bag: float = 0.9
    seed: int = 0

    def _discriminate(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        rng, people, rank = np.random.default_rng(self.seed), np.unique(labels), rows.shape[1]
        regular = min(len(rows) - len(people), rank)
        fixed, random = max(1, round(self.fixed * regular)), round(self.random * regular)
        parts = []
        for _ in range(self.members):
            chosen = np.r_[:fixed, fixed + rng.permutation(rank - fixed)[:random]]
            parts.append(np.eye(rank)[:, chosen] @ _fisher(rows[:, chosen], labels))
            bag = np.isin(labels, rng.permutation(people)[: max(2, round(self.bag * len(people)))])
            parts.append(_null_space(rows[bag], labels[bag]))
        return parts


@dataclass
class KernelDiscriminant(Classifier):
    """Liu et al.'s nonlinear discriminant: Fisher's criterion in a polynomial kernel's space.

    `ridge` is added to the within-class scatter, as a share of its mean variance.
    """

    degree: int = 2
    ridge: float = 0.1

    def _kernel(self, samples: np.ndarray) -> np.ndarray:
        return (unit(samples - self.mean_) @ self.samples_.T + 1) ** self.degree

    def _span(self, samples: np.ndarray) -> np.ndarray:
        self.mean_ = samples.mean(axis=0)
        self.samples_ = unit(samples - self.mean_)
        kernel = self._kernel(samples)
        self.kernel_mean_ = kernel.mean(axis=0)
        centred = kernel - self.kernel_mean_
        values, vectors = spectrum(centred - centred.mean(axis=1, keepdims=True))
        self.axes_ = vectors / np.sqrt(values)
        return self._coordinates(samples)

    def _coordinates(self, samples: np.ndarray) -> np.ndarray:
        return (self._kernel(samples) - self.kernel_mean_) @ self.axes_

    def _discriminate(self, rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        between, variances, axes = _within(rows, labels)
        floor = self.ridge * variances.mean()
        whiten = outside(np.eye(rows.shape[1]), axes) / np.sqrt(floor)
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
    if chosen not in CLASSIFIERS:
        raise SettingsError(f"unknown classifier {chosen!r}; choose from {', '.join(CLASSIFIERS)}")
    return CLASSIFIERS[chosen]()
