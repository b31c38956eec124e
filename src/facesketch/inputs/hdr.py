"""High dynamic range (HDR) pictures to sRGB, by ITU-R BT.2100 and BT.2408.

Shown as they are stored, such pictures look flat and grey. A file names its transfer function and
its primaries by the numbers of ITU-T H.273.
"""

import numpy as np

PQ, HLG = 16, 18  # the perceptual quantizer, and hybrid log-gamma
_REFERENCE_WHITE = 203  # cd/m², the brightness of white paper in an HDR picture
_HLG_PEAK, _HLG_GAMMA = 1000, 1.2  # of the reference display
_KNEE = 0.9  # of reference white; brighter light is squeezed in, and not clipped
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_TO_SRGB_PRIMARIES = {
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],  # 2020
    12: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],  # Display P3
}
_STRIP_ROWS = 64  # converted at a time, so that no whole picture is held in floats


def hdr_to_srgb(rgb: np.ndarray, primaries: int, transfer: int) -> np.ndarray:
    """Tone-map an H×W×3 uint8 HDR picture to sRGB of the same shape and type."""
    signal = np.linspace(0, 1, 256)
    light = (_pq_light(signal) if transfer == PQ else _hlg_scene_light(signal)).astype(np.float32)
    matrix = np.array(_TO_SRGB_PRIMARIES.get(primaries, np.eye(3)), np.float32)
    result = np.empty_like(rgb)
    for top in range(0, len(rgb), _STRIP_ROWS):
        strip = light[rgb[top : top + _STRIP_ROWS]]
        if transfer == HLG:
            strip *= _HLG_PEAK * (strip @ _LUMINANCE)[..., None] ** (_HLG_GAMMA - 1)
        linear = np.maximum(strip @ matrix.T / _REFERENCE_WHITE, 0)
        squeezed = _KNEE + (1 - _KNEE) * np.tanh((linear - _KNEE) / (1 - _KNEE))
        linear = np.where(linear > _KNEE, squeezed, linear)
        srgb = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
        result[top : top + _STRIP_ROWS] = np.rint(255 * srgb)
    return result


def _pq_light(signal: np.ndarray) -> np.ndarray:
    """The light that a PQ signal from 0 to 1 stands for, in cd/m²."""
    m1, m2 = 2610 / 16384, 2523 / 4096 * 128
    c1, c2, c3 = 3424 / 4096, 2413 / 4096 * 32, 2392 / 4096 * 32
    power = signal ** (1 / m2)
    return 10_000 * (np.maximum(power - c1, 0) / (c2 - c3 * power)) ** (1 / m1)


def _hlg_scene_light(signal: np.ndarray) -> np.ndarray:
    """The relative scene light that an HLG signal stands for. Both run from 0 to 1."""
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
