"""The field's image metrics: SSIM, FSIM and Scoot.

Each takes two H×W uint8 grey images of one size, and gives 1 for identical images and less for
others. The constants are their authors'.
"""

from functools import lru_cache

import cv2
import numpy as np
from scipy import fft

_SSIM_WINDOW, _SSIM_SIGMA = 11, 1.5  # pixels
_SSIM_C1, _SSIM_C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2

_SCALES, _ORIENTATIONS = 4, 4  # of FSIM's log-Gabor filters
_SHORTEST_WAVELENGTH = 6  # pixels; each further scale doubles it
_RADIAL_SIGMA_RATIO = 0.55  # a filter's bandwidth, as a ratio of frequencies
_ANGULAR_SIGMA = np.pi / _ORIENTATIONS / 1.2  # radians
_LOW_PASS_CUTOFF, _LOW_PASS_ORDER = 0.45, 15  # a Butterworth filter; cycles per pixel
_NOISE_DEVIATIONS, _NOISE_RESCALING = 2, 1.7  # Kovesi's noise threshold
_FSIM_SIDE = 256  # pixels; an image's shorter side is reduced to about this
_FSIM_T1, _FSIM_T2 = 0.85, 160  # stabilise the similarity of phase congruency, and of gradient

_SCOOT_LEVELS, _SCOOT_BLOCKS = 6, 4  # grey levels, and blocks each way


def ssim(first: np.ndarray, second: np.ndarray) -> float:
    """Structural similarity (Wang et al., 2004), with a Gaussian window and population variance."""
    a, b, edge = first.astype(np.float64), second.astype(np.float64), _SSIM_WINDOW // 2
    mean_a, mean_b, mean_squares, mean_product = (
        cv2.GaussianBlur(plane, (_SSIM_WINDOW,) * 2, _SSIM_SIGMA)[edge:-edge, edge:-edge]
        for plane in (a, b, a * a + b * b, a * b)
    )
    covariance = mean_product - mean_a * mean_b
    variances = mean_squares - mean_a**2 - mean_b**2
    luminance = _similarity(mean_a, mean_b, _SSIM_C1)
    return float(np.mean(luminance * (2 * covariance + _SSIM_C2) / (variances + _SSIM_C2)))


def _similarity(a: np.ndarray, b: np.ndarray, stabiliser: float) -> np.ndarray:
    return (2 * a * b + stabiliser) / (a * a + b * b + stabiliser)


def fsim(first: np.ndarray, second: np.ndarray) -> float:
    """Feature similarity (Zhang et al., 2011): of phase congruency and of gradient magnitude.

    Each pixel is weighted by the greater of the two images' phase congruency there.
    """
    (phase_a, gradient_a), (phase_b, gradient_b) = fsim_features(first), fsim_features(second)
    local = _similarity(phase_a, phase_b, _FSIM_T1) * _similarity(gradient_a, gradient_b, _FSIM_T2)
    return float(np.average(local, weights=np.maximum(phase_a, phase_b) + np.float64(1e-12)))


def fsim_features(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The maps of phase congruency (0 to 1) and of gradient magnitude (in grey levels)."""
    plane = image.astype(np.float32)
    if (step := int(min(image.shape) / _FSIM_SIDE + 0.5)) > 1:
        anchor = ((step - 1) // 2,) * 2
        plane = cv2.blur(plane, (step, step), None, anchor, cv2.BORDER_CONSTANT)[::step, ::step]
    x, y = (cv2.Scharr(plane, -1, d, 1 - d, borderType=cv2.BORDER_CONSTANT) / 16 for d in (1, 0))
    return _phase_congruency(plane), np.hypot(x, y)


def _phase_congruency(image: np.ndarray) -> np.ndarray:
    """Kovesi's (1999) measure: H×W, near 1 where all scales are in phase, as at edges and lines."""
    filters, noise_gains = log_gabor(*image.shape)
    spectrum = fft.fft2(image)
    energy, amplitude = np.zeros((2, *image.shape), np.float32)
    for scales, noise_gain in zip(filters, noise_gains, strict=True):
        responses = fft.ifft2(spectrum * scales, overwrite_x=True)
        amplitudes, total = np.abs(responses), responses.sum(axis=0)
        about_mean_phase = responses * (total.conj() / (np.abs(total) + 1e-4))
        agreement = (about_mean_phase.real - np.abs(about_mean_phase.imag)).sum(axis=0)
        # Gaussian noise leaves an energy that is Rayleigh distributed.
        rayleigh = np.sqrt(np.median(amplitudes[0] ** 2) * noise_gain)
        noise = rayleigh * (np.sqrt(np.pi / 2) + _NOISE_DEVIATIONS * np.sqrt(2 - np.pi / 2))
        energy += np.maximum(agreement - np.float32(noise / _NOISE_RESCALING), 0)
        amplitude += amplitudes.sum(axis=0)
    return energy / (amplitude + 1e-12)


@lru_cache(4)
def log_gabor(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """FSIM's filters in the Fourier domain, orientations×scales×H×W, and their noise gains.

    An orientation's gain turns its finest scale's median squared response into the squared
    parameter of the noise energy's Rayleigh distribution.
    """
    y, x = (fft.fftfreq(n) * n / (n - n % 2) for n in (height, width))
    radius, angle = np.hypot(x, y[:, None]), np.arctan2(-y[:, None], x)
    low_pass = 1 / (1 + (radius / _LOW_PASS_CUTOFF) ** (2 * _LOW_PASS_ORDER))
    radius[0, 0] = 1  # avoids log 0; this frequency is zeroed below
    wavelengths = _SHORTEST_WAVELENGTH * 2 ** np.arange(_SCALES)[:, None, None]
    radial = np.exp(-(np.log(radius * wavelengths) ** 2) / (2 * np.log(_RADIAL_SIGMA_RATIO) ** 2))
    radial[:, 0, 0] = 0
    orientations = np.arange(_ORIENTATIONS)[:, None, None] * np.pi / _ORIENTATIONS
    off_axis = np.angle(np.exp(1j * (angle - orientations)))
    filters = np.exp(-(off_axis**2) / (2 * _ANGULAR_SIGMA**2))[:, None] * (radial * low_pass)
    power = (fft.ifft2(filters.sum(axis=1)).real ** 2).sum(axis=(1, 2)) * height * width
    return filters.astype(np.float32), power / (filters[:, 0] ** 2).sum(axis=(1, 2)) / np.log(2)


def scoot(first: np.ndarray, second: np.ndarray) -> float:
    """Structure co-occurrence texture (Fan et al., 2019): how alike the blocks' textures are."""
    return float(1 / (1 + np.linalg.norm(_scoot_features(first) - _scoot_features(second))))


def _scoot_features(image: np.ndarray) -> np.ndarray:
    """32 values: the contrast and the energy of each block's grey-level co-occurrence matrix."""
    levels = np.minimum(image.astype(np.intp) * _SCOOT_LEVELS // 255, _SCOOT_LEVELS - 1)
    rows, columns = (n * np.arange(_SCOOT_BLOCKS + 1) // _SCOOT_BLOCKS for n in image.shape)
    squared_gaps = np.subtract.outer(*[np.arange(_SCOOT_LEVELS)] * 2).ravel() ** 2
    features = []
    for row, column in np.ndindex(_SCOOT_BLOCKS, _SCOOT_BLOCKS):
        block = levels[rows[row] : rows[row + 1], columns[column] : columns[column + 1]]
        neighbours = [  # to the right, up and right, up, and up and left
            (block[:, :-1], block[:, 1:]),
            (block[1:, :-1], block[:-1, 1:]),
            (block[1:], block[:-1]),
            (block[1:, 1:], block[:-1, :-1]),
        ]
        counts = sum(
            np.bincount((_SCOOT_LEVELS * here + there).ravel(), minlength=_SCOOT_LEVELS**2)
            for here, there in neighbours
        )
        counts = np.floor(counts / len(neighbours) + 0.5)  # the definition rounds halves up
        shares = counts / counts.sum()
        features += [shares @ squared_gaps, shares @ shares]
    return np.array(features)


METRICS = {"ssim": ssim, "fsim": fsim, "scoot": scoot}
