"""Linear algebra that the classifiers share. Rows are samples, and there are few of them."""

import numpy as np

_RANK_TOLERANCE = 1e-9  # of the largest variance


def spectrum(symmetric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues that are not zero, the largest first, and their eigenvectors as columns."""
    values, vectors = np.linalg.eigh(symmetric)
    kept = np.flatnonzero(values > _RANK_TOLERANCE * max(values[-1], 1e-30))[::-1]
    return values[kept], vectors[:, kept]


def principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances and axes (columns) of `rows` about zero, through the smaller Gram matrix."""
    rows = np.asarray(rows, np.float64)
    if len(rows) >= rows.shape[1]:
        values, axes = spectrum(rows.T @ rows)
    else:
        values, mixes = spectrum(rows @ rows.T)
        axes = rows.T @ (mixes / np.sqrt(values))
    return values / len(rows), axes


def split_classes(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows whose scatter is the between-class scatter, and rows whose scatter is the within."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.zeros((len(counts), rows.shape[1]))
    np.add.at(means, classes, rows)
    means /= counts[:, None]
    return (means - rows.mean(axis=0)) * np.sqrt(counts)[:, None], rows - means[classes]


def outside(rows: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """What is left of `rows` after removing their part along orthonormal `axes`."""
    return rows - rows @ axes @ axes.T


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)
