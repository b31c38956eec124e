"""The recognition tables of Wang and Tang (TPAMI 2009)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from facesketch.evaluation import variations, wang_tang_figures
from facesketch.evaluation.bench import WEIGHTS, Bench, Images
from facesketch.evaluation.datasets import Pairs
from facesketch.evaluation.graph_matching import Graph, match_graphs
from facesketch.evaluation.report import Curves, Report
from facesketch.evaluation.scores import distance_scores, match_curve
from facesketch.faces.paper import stretch_contrast
from facesketch.recognition.appearance import appearance, pixels, shape_and_texture
from facesketch.recognition.classifiers import PCA
from facesketch.recognition.synthesis_matcher import fit_on_pairs
from facesketch.synthesis.direction import Direction
from facesketch.synthesis.eigen import Eigen
from facesketch.synthesis.lle import LLE
from facesketch.synthesis.mrf import MRF

DRAWS = 5
COLUMNS = ("Eigentransform", "MRF_SS", "MRF_SP")
TABLE_1 = {
    "PCA": ("pca", 75.0, 84.0, 84.3),
    "Bayes": ("bayes", 81.3, 89.0, 93.7),
    "Fisherface": ("fisherface", 79.7, 89.3, 93.3),
    "Null-space LDA": ("null-space-lda", 84.0, 90.7, 94.7),
    "Dual-space LDA": ("dual-space-lda", 88.7, 92.0, 95.7),
    "RS-LDA": ("rs-lda", 90.0, 93.3, 96.3),
}
TABLE_2 = {
    "Eigenface": (6.3, 8.0, 9.0, 9.3, 11.3, 13.3, 14.0, 14.0, 14.3, 16.0),
    "EGM": (25.3, 32.3, 40.0, 43.0, 46.7, 48.7, 53.0, 54.3, 56.3, 57.7),
    "Nonlinear": (87.7, 92.0, 95.0, 97.3, 97.7, 98.3, 98.7, 99.0, 99.0, 99.0),
    "Eigentransform + RS-LDA": (90.0, 94.0, 96.7, 97.3, 97.7, 97.7, 98.3, 98.3, 99.0, 99.0),
    "MRF_SS + RS-LDA": (93.3, 94.6, 97.3, 98.3, 98.3, 98.3, 98.3, 99.0, 99.0, 99.0),
    "MRF_SP + RS-LDA": (96.3, 97.7, 98.0, 98.3, 98.7, 98.7, 99.3, 99.3, 99.7, 99.7),
}
Sides = tuple[np.ndarray, np.ndarray]  # the queries' vectors, and the gallery's


def run(bench: Bench) -> Report:
    report = Report("Wang and Tang: multiscale MRF synthesis and recognition", [WEIGHTS])
    _recognition(bench, report)
    variations.table_3(bench, report)
    wang_tang_figures.run(bench, report)
    return report


def _vectors(
    images: Images, describe: Callable[[np.ndarray], np.ndarray] = appearance
) -> np.ndarray:
    return np.array([describe(image) for image in images])


def _eigen_vectors(direction: Direction, pair: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
    both = (
        Eigen().separate(stretch_contrast(pair[1]), direction),
        Eigen().transform(pair[0], direction),
    )
    return [shape_and_texture(*one) for one in both]


def _sides(bench: Bench, first: Pairs, rest: Pairs) -> dict[str, Sides]:
    """Every face outside subset I, as each method presents it to a classifier."""
    sketches, photos = _vectors(rest.sketches), _vectors(rest.photos)
    pairs = list(zip(rest.photos, rest.sketches, strict=True))
    work = partial(_eigen_vectors, bench.direction(first, "sketch"))
    eigen = np.array(list(bench.executor.map(work, pairs, "eigen to sketch")))
    return {
        "Eigentransform": (eigen[:, 0], eigen[:, 1]),
        "MRF_SS": (sketches, _vectors(bench.synthesize(first, rest.photos, "sketch", MRF()))),
        "MRF_SP": (_vectors(bench.synthesize(first, rest.sketches, "photo", MRF())), photos),
        "LLE": (sketches, _vectors(bench.synthesize(first, rest.photos, "sketch", LLE()))),
    }


def _eigenface(faces: Pairs, draw: np.ndarray) -> np.ndarray:
    """Sketches straight against photos, on the eigenfaces of subset II's photos."""
    photos, sketches = _vectors(faces.photos, pixels), _vectors(faces.sketches[draw], pixels)
    project = PCA().fit(np.delete(photos, draw, axis=0)).transform
    return match_curve(distance_scores(project(sketches), project(photos[draw])))


def _recognition(bench: Bench, report: Report) -> None:
    train, test = bench.data.all_cufs("train"), bench.data.all_cufs("test")
    order = np.random.default_rng(0).permutation(len(train))
    size, tested = round(len(train) * 153 / 268), round(len(test) * 300 / 338)
    first = train.pick(np.sort(order[:size]))
    rest = Pairs.join([test, train.pick(np.sort(order[size:]))])
    draws = [np.random.default_rng(seed).permutation(len(test))[:tested] for seed in range(DRAWS)]
    report.notes += [
        f"Subset I, for synthesis, is {size} fixed faces of the train folders. Each of {DRAWS} "
        f"seeded draws takes {tested} test faces from the {len(test)} in the test folders, and "
        f"leaves the other {len(rest) - tested} faces to subset II, for the classifiers. The "
        "paper's own split is unpublished. ± is the standard deviation over the draws.",
        "Overlaps are averaged for the tables, and cut for the figures.",
    ]
    sides = _sides(bench, first, rest)

    def curves(classifier: str, method: str) -> np.ndarray:
        queries, gallery = sides[method]
        found = []
        for draw in draws:
            second = np.setdiff1d(np.arange(len(rest)), draw)
            fitted = fit_on_pairs(classifier, queries[second], gallery[second])
            found.append(match_curve(fitted.embed(queries[draw]) @ fitted.embed(gallery[draw]).T))
        return np.array(found)

    table, best = report.table("table1", "Table 1: rank 1, in percent"), {}
    for row, (classifier, *published) in TABLE_1.items():
        for column, theirs in zip(COLUMNS, published, strict=True):
            best[f"{column} + RS-LDA"] = found = curves(classifier, column)
            table.put_draws(row, column, found[:, 0].tolist(), theirs)

    graphs = (
        list(bench.executor.map(Graph.of, list(side), "Graphs"))
        for side in (test.sketches, test.photos)
    )
    elastic = match_graphs(next(graphs), next(graphs))
    lines = {
        "Eigenface": np.array([_eigenface(rest, draw) for draw in draws]),
        "EGM": np.array([match_curve(elastic[np.ix_(draw, draw)]) for draw in draws]),
        "Nonlinear": curves("kernel", "LLE"),
        **best,
    }
    about = "Nonlinear is Liu et al.'s patch-wise synthesis with their kernel discriminant."
    table = report.table("table2", "Table 2: found within each rank, in percent", about)
    for row, found in lines.items():
        for rank, theirs in enumerate(TABLE_2[row], 1):
            table.put_draws(row, rank, found[:, rank - 1].tolist(), theirs)
    means = {row: found.mean(axis=0) for row, found in lines.items()}
    report.parts.append(Curves("Table 2 as curves", "Rank", "Found, %", range(1, 11), means))
