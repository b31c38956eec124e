"""Linear algebra that the classifiers share. Rows are samples, and there are few of them."""

import numpy as np

_RANK_TOLERANCE = 1e-9  # of the largest variance


def spectrum(symmetric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues that are not zero, the largest first, and their eigenvectors as columns."""
    values, vectors = np.linalg.eigh(symmetric)
    kept = np.flatnonzero(values > _RANK_TOLERANCE * max(values[-1], 1e-30))[::-1]
    return values[kept], vectors[:, kept]


def principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """PCA of N×D `rows` about zero: R variances, the largest first, and D×R orthonormal axes.

    R is the rank. It decomposes the N×N Gram matrix where that is the smaller one.
    """
    rows = np.asarray(rows, np.float64)
    if len(rows) >= rows.shape[1]:
        values, axes = spectrum(rows.T @ rows)
    else:
        values, coefficients = spectrum(rows @ rows.T)
        axes = rows.T @ (coefficients / np.sqrt(values))
    return values / len(rows), axes


def split_classes(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """C×D rows whose scatter is the between-class scatter, and N×D for the within-class one."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.zeros((len(counts), rows.shape[1]))
    np.add.at(means, classes, rows)
    means /= counts[:, None]
    return (means - rows.mean(axis=0)) * np.sqrt(counts)[:, None], rows - means[classes]


def orthogonal_part(rows: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """What is left of `rows` after removing their part along orthonormal `axes`."""
    return rows - rows @ axes @ axes.T


def unit(rows: np.ndarray) -> np.ndarray:
    """Each row, or the one vector, scaled to length 1. Zeros stay zeros."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)
