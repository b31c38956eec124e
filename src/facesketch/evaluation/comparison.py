"""Scoring pictures, or folders of them, against an artist's."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from facesketch.errors import ImageError, PairingError, SettingsError
from facesketch.evaluation.metrics import METRICS
from facesketch.execution.executor import Threads
from facesketch.faces.pairing import Pairing, pair_files
from facesketch.inputs.images import ImageLike, name_of, read_image
from facesketch.inputs.listing import list_files, list_images

_SMALLEST_SIDE = 16  # pixels; SSIM's window is 11 wide, and Scoot has 4×4 blocks


def compare(result: ImageLike, reference: ImageLike) -> Any:
    """Score a result against the artist's picture, or a folder of results against a folder.

    Two images of one size give `{"ssim": …, "fsim": …, "scoot": …}`, measured in grey. Each score
    is at most 1, which identical images reach. If `reference` is a folder, results are paired with
    references by name, and each gives one such dict in a list, with its path under "input".
    A result that has no reference, or cannot be scored, is an error.
    """
    if not (_is_folder(result) or _is_folder(reference)):
        return compare_images((result, reference))
    if not (isinstance(result, str | os.PathLike) and isinstance(reference, str | os.PathLike)):
        raise SettingsError("a folder is paired by its files' names, so give two paths")
    pairing = pair_results(Path(result), Path(reference))
    if pairing.problems:
        raise PairingError(pairing.problems[0])
    scores = Threads().map(compare_images, pairing.pairs, "Scoring")
    return [
        {"input": str(file), **one} for (file, _), one in zip(pairing.pairs, scores, strict=True)
    ]


def pair_results(results: Path, references: Path) -> Pairing:
    """Each result's file with its reference's. References without a result are no problem."""
    if not references.is_dir():
        if results.is_dir():
            raise SettingsError(f"{results} is a folder, so {references} must be one too")
        return Pairing([(results, references)])
    listing, candidates = list_files(results), list_images(references)
    roots = results if results.is_dir() else results.parent, references
    for folder, files in ((results, listing.files), (references, candidates)):
        if folder.is_dir() and files == [folder]:
            raise PairingError("not a folder with images in it", folder)
    pairs = pair_files(listing.files, candidates, roots).pairs
    paired = {result for result, _ in pairs}
    problems = [
        f"{file}: {'it needs exactly one reference of its name' if file.exists() else 'not found'}"
        for file in listing.files
        if file not in paired
    ]
    return Pairing(pairs, problems, listing.passed_over)


def compare_images(pair: tuple[ImageLike, ImageLike]) -> dict[str, float]:
    """Every metric, by name, of a result and its reference."""
    a, b = (np.asarray(Image.fromarray(read_image(one)).convert("L")) for one in pair)
    if a.shape != b.shape or min(a.shape) < _SMALLEST_SIDE:
        raise ImageError(
            f"{name_of(pair[0])} is {a.shape[1]}×{a.shape[0]} and {name_of(pair[1])} is "
            f"{b.shape[1]}×{b.shape[0]}; they must be one size, "
            f"{_SMALLEST_SIDE}×{_SMALLEST_SIDE} or more"
        )
    return {name: metric(a, b) for name, metric in METRICS.items()}


def _is_folder(source: ImageLike) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).is_dir()
