"""Warping a face so that its landmarks move to other places."""

import cv2
import numpy as np

_SPLINE_STEP = 8  # pixels between the places where the spline is evaluated; the rest is bilinear
_BORDER = np.array([[x, y] for x in (0, 0.5, 1) for y in (0, 0.5, 1) if (x, y) != (0.5, 0.5)])
_FLOW_PATCH, _FLOW_STRIDE, _FLOW_BLUR = 12, 4, 1.0  # pixels


def pixel_grid(width: int, height: int) -> np.ndarray:
    """H×W×2 float32: the (x, y) of each pixel."""
    return np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in (width, height))))


def sample(image: np.ndarray, lookup: np.ndarray) -> np.ndarray:
    """The image's bicubic values at `lookup`, an H×W×2 float32 array of (x, y)."""
    return cv2.remap(image, lookup, lookup[:0], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def morph(
    image: np.ndarray, source: np.ndarray, target: np.ndarray, stiffness: float = 1e-4
) -> np.ndarray:
    """Warp `image` by a thin-plate spline, so that the N×2 points `source` land on `target`.

    The image's border is held still. With more `stiffness` the spline is smoother, and follows the
    points less closely. It is the smoothing for the kernel r² log r², with r in image widths.
    """
    from scipy.interpolate import RBFInterpolator  # slow to import, and most commands never morph

    height, width = image.shape[:2]
    source, target = (np.vstack([points, _BORDER * [width, height]]) for points in (source, target))
    spline = RBFInterpolator(
        target / width, source - target, smoothing=stiffness / 2, kernel="thin_plate_spline"
    )
    columns, rows = max(width // _SPLINE_STEP, 2), max(height // _SPLINE_STEP, 2)
    places = (pixel_grid(columns, rows) + 0.5) * [width / columns, height / rows] - 0.5
    shifts = spline(places.reshape(-1, 2) / width).reshape(rows, columns, 2).astype(np.float32)
    return sample(image, cv2.resize(shifts, (width, height)) + pixel_grid(width, height))


def flow_between(fixed: np.ndarray, moving: np.ndarray, smoothing: float) -> np.ndarray:
    """The H×W×2 optical flow, in pixels, at which to read `moving` so that it matches `fixed`.

    Both are H×W grey bytes. The flow is blurred by a Gaussian of `smoothing` pixels.
    """
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(0)
    flow.setPatchSize(_FLOW_PATCH)
    flow.setPatchStride(_FLOW_STRIDE)
    fixed, moving = (cv2.GaussianBlur(image, (0, 0), _FLOW_BLUR) for image in (fixed, moving))
    return cv2.GaussianBlur(flow.calc(fixed, moving, np.empty(0)), (0, 0), smoothing)
