"""Bending a face so that its landmarks move to other places."""

import cv2
import numpy as np

_STEP = 8  # pixels between the places where the spline is evaluated


def _basis(places: np.ndarray, knots: np.ndarray) -> np.ndarray:
    x, y = (places[:, None, axis] - knots[:, axis] for axis in (0, 1))
    squared = x * x + y * y
    return np.hstack([squared * np.log(squared + 1e-12), np.ones((len(places), 1)), places])


def pixel_grid(width: int, height: int) -> np.ndarray:
    """Each pixel's own (x, y): H×W×2 float32."""
    return np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in (width, height))))


def spline_lookup(
    source: np.ndarray, target: np.ndarray, size: tuple[int, int], stiffness: float = 1e-4
) -> np.ndarray:
    """For each pixel of an output of `size`, where to read so that `source` lands on `target`.

    It is a thin-plate spline; more `stiffness` follows the points less closely.
    """
    width, height = size
    knots = target / width
    system = np.zeros((len(knots) + 3,) * 2)
    system[: len(knots)] = _basis(knots, knots)
    system[len(knots) :, : len(knots)] = system[: len(knots), len(knots) :].T
    system[: len(knots), : len(knots)] += stiffness * np.eye(len(knots))
    weights = np.linalg.solve(system, np.vstack([source - target, np.zeros((3, 2))]))
    columns, rows = max(width // _STEP, 2), max(height // _STEP, 2)
    places = (pixel_grid(columns, rows) + 0.5) * [width / columns, height / rows] - 0.5
    shifts = (_basis(places.reshape(-1, 2) / width, knots) @ weights).reshape(rows, columns, 2)
    return cv2.resize(shifts.astype(np.float32), size) + pixel_grid(width, height)


def sample(image: np.ndarray, lookup: np.ndarray) -> np.ndarray:
    return cv2.remap(image, lookup, lookup[:0], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def morph(
    image: np.ndarray, source: np.ndarray, target: np.ndarray, stiffness: float = 1e-4
) -> np.ndarray:
    """Bend `image` so that the points `source` land on `target`, with its border held still."""
    height, width = image.shape[:2]
    border = np.array([[x, y] for x in (0, 0.5, 1) for y in (0, 0.5, 1) if (x, y) != (0.5, 0.5)])
    source, target = (np.vstack([points, border * [width, height]]) for points in (source, target))
    return sample(image, spline_lookup(source, target, (width, height), stiffness))


def flow_between(fixed: np.ndarray, moving: np.ndarray, smoothing: float) -> np.ndarray:
    """Shifts, H×W×2, at which to read grey `moving` so that it lines up with `fixed`."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(0)
    flow.setPatchSize(12)
    flow.setPatchStride(4)
    fixed, moving = (cv2.GaussianBlur(image, (0, 0), 1.0) for image in (fixed, moving))
    return cv2.GaussianBlur(flow.calc(fixed, moving, np.empty(0)), (0, 0), smoothing)
