"""Zhou's Figure 4 on raw grey levels, and the two things that can spoil it.

A sketch that was aligned with black fill has black wedges along the frame's edge, and an artist
draws darker on some days. Neither says anything of the face, but Euclidean distance counts both.
"""

from collections.abc import Mapping

import cv2
import numpy as np

from facesketch.evaluation.datasets import Images, vectors_of
from facesketch.evaluation.report import Report
from facesketch.evaluation.scores import distance_scores, match_curve, rank_one
from facesketch.faces.paper import PAPER
from facesketch.recognition.appearance import pixels
from facesketch.recognition.subspace import unit

_BLACK = 20  # grey levels under this are fill; pencil is seldom so dark
_SMALLEST_BORDER = 50  # pixels; a smaller black spot at the edge is taken for pencil
_WIDE_BORDER = 0.01  # of the frame's area


def standardised_pixels(image: np.ndarray) -> np.ndarray:
    """Grey levels with a mean of 0 and a length of 1, so that distance ranks as correlation."""
    levels = pixels(image)
    return unit(levels - levels.mean())


def black_border(sketch: np.ndarray) -> np.ndarray:
    """H×W, true in the black regions that touch the sketch's edge, and one pixel around them."""
    _, regions, stats, _ = cv2.connectedComponentsWithStats((sketch < _BLACK).astype(np.uint8))
    at_edge = np.unique(np.r_[regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    borders = [n for n in at_edge if n and stats[n, cv2.CC_STAT_AREA] >= _SMALLEST_BORDER]
    return cv2.dilate(np.isin(regions, borders).astype(np.uint8), np.ones((3, 3))) > 0


def run(
    report: Report,
    made: Mapping[str, Images],
    test_sketches: np.ndarray,
    made_from_train: Images,
    train_sketches: np.ndarray,
) -> None:
    """`made` has each method's test sketches, and `made_from_train` MWF's leave-one-out ones."""
    table = report.table(
        "figure4_grey_levels", "Figure 4 on raw grey levels, by Euclidean distance"
    )
    for name, images in made.items():
        curve = match_curve(_scores(images, test_sketches))
        for rank in (1, 10):
            table.put(f"{name} rank {rank}", "all dimensions", curve[rank - 1])

    about = (
        "The first two columns describe the artist's sketches: how many have a black border, left "
        f"by alignment, over more than {_WIDE_BORDER:.0%} of the frame, and their mean grey level. "
        "The others give rank 1, in percent. Centring subtracts each set's mean picture. "
        "Standardising gives every picture one brightness and contrast. The last row is a control: "
        "the training faces, each drawn from the others, with the test sketches' borders added."
    )
    table = report.table("figure4_causes", "What lowers the score on raw grey levels", about)
    test_borders = np.array([*map(black_border, test_sketches)])
    painted = np.where(np.resize(test_borders, train_sketches.shape), np.uint8(0), train_sketches)
    cases = {
        **{name: (images, test_sketches) for name, images in made.items()},
        "MWF, training faces": (made_from_train, train_sketches),
        "MWF, training faces with borders": (made_from_train, painted),
    }
    for row, (queries, gallery) in cases.items():
        borders = np.array([*map(black_border, gallery)])
        whitened = np.where(borders, np.uint8(PAPER), gallery)
        table.put(row, "wide borders", int(np.sum(borders.mean(axis=(1, 2)) > _WIDE_BORDER)))
        table.put(row, "mean grey", gallery.mean())
        table.put(row, "as they are", rank_one(_scores(queries, gallery)))
        table.put(row, "centred", rank_one(distance_scores(_centred(queries), _centred(gallery))))
        table.put(row, "standardised", rank_one(_scores(queries, gallery, standardise=True)))
        table.put(row, "borders whitened", rank_one(_scores(queries, whitened)))
        table.put(
            row, "whitened and standardised", rank_one(_scores(queries, whitened, standardise=True))
        )


def _centred(images: Images) -> np.ndarray:
    vectors = vectors_of(images, pixels)
    return vectors - vectors.mean(axis=0)


def _scores(queries: Images, gallery: Images, standardise: bool = False) -> np.ndarray:
    describe = standardised_pixels if standardise else pixels
    return distance_scores(vectors_of(queries, describe), vectors_of(gallery, describe))
