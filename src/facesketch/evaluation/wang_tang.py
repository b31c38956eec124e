"""The recognition tables of Wang and Tang (TPAMI 2009).

The paper splits CUFS in three. Subset I trains the synthesis, subset II trains the classifiers, and
subset III is the test. MRF_SS turns the gallery's photos into sketches, and MRF_SP turns the query
into a photo.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from facesketch.evaluation import wang_tang_figures, wang_tang_table3
from facesketch.evaluation.bench import WEIGHTS_NOTE, Bench
from facesketch.evaluation.datasets import Data, Images, Pairs, vectors_of
from facesketch.evaluation.graph_matching import Graph, match_graphs
from facesketch.evaluation.report import Curves, Report, Table
from facesketch.evaluation.scores import distance_scores, match_curve, rank_one, ranks
from facesketch.faces.paper import stretch_contrast
from facesketch.recognition.appearance import appearance, pixels, shape_and_texture
from facesketch.recognition.classifiers import PCA
from facesketch.recognition.synthesis_matcher import fit_on_pairs
from facesketch.synthesis.direction import Direction, Method
from facesketch.synthesis.eigen import Eigen
from facesketch.synthesis.lle import LLE
from facesketch.synthesis.mrf import MRF

DRAWS = 5  # random choices of subset III
_SUBSET_I_SHARE = 153 / 268  # of CUFS's train folders
_SUBSET_III_SHARE = 300 / 338  # of its test folders
COLUMNS = ("Eigentransform", "MRF_SS", "MRF_SP")
# For each row, our name for its classifier, and the published rank 1 of each column.
TABLE_1 = {
    "PCA": ("pca", 75.0, 84.0, 84.3),
    "Bayes": ("bayes", 81.3, 89.0, 93.7),
    "Fisherface": ("fisherface", 79.7, 89.3, 93.3),
    "Null-space LDA": ("null-space-lda", 84.0, 90.7, 94.7),
    "Dual-space LDA": ("dual-space-lda", 88.7, 92.0, 95.7),
    "RS-LDA": ("rs-lda", 90.0, 93.3, 96.3),
}
# The published percentages within ranks 1 to 10.
TABLE_2 = {
    "Eigenface": (6.3, 8.0, 9.0, 9.3, 11.3, 13.3, 14.0, 14.0, 14.3, 16.0),
    "EGM": (25.3, 32.3, 40.0, 43.0, 46.7, 48.7, 53.0, 54.3, 56.3, 57.7),
    "Nonlinear": (87.7, 92.0, 95.0, 97.3, 97.7, 98.3, 98.7, 99.0, 99.0, 99.0),
    "Eigentransform + RS-LDA": (90.0, 94.0, 96.7, 97.3, 97.7, 97.7, 98.3, 98.3, 99.0, 99.0),
    "MRF_SS + RS-LDA": (93.3, 94.6, 97.3, 98.3, 98.3, 98.3, 98.3, 99.0, 99.0, 99.0),
    "MRF_SP + RS-LDA": (96.3, 97.7, 98.0, 98.3, 98.7, 98.7, 99.3, 99.3, 99.7, 99.7),
}
type Vectors = tuple[np.ndarray, np.ndarray]  # N×D each: the queries', and the gallery's


@dataclass(frozen=True)
class Split:
    """The paper's subsets. Subset I is fixed, and each draw divides the other faces anew.

    others: the test folders' faces, and then the rest of the train folders'.
    draws: for each, the numbers in `others` of subset III. Those left over are subset II.
    """

    subset_i: Pairs
    others: Pairs
    draws: list[np.ndarray]

    @classmethod
    def of(cls, train: Pairs, test: Pairs) -> Split:
        order = np.random.default_rng(0).permutation(len(train))
        chosen, rest = np.split(order, [round(len(train) * _SUBSET_I_SHARE)])
        size = round(len(test) * _SUBSET_III_SHARE)
        draws = [np.random.default_rng(seed).permutation(len(test))[:size] for seed in range(DRAWS)]
        others = Pairs.join([test, train.pick(np.sort(rest))])
        return cls(train.pick(np.sort(chosen)), others, draws)

    def scores(self, classifier: str, vectors: Vectors) -> list[np.ndarray]:
        """For each draw, subset III's score matrix by a classifier fitted on subset II."""
        (queries, gallery), matrices = vectors, []
        for draw in self.draws:
            fitted = fit_on_pairs(classifier, *(np.delete(side, draw, axis=0) for side in vectors))
            matrices.append(fitted.embed(queries[draw]) @ fitted.embed(gallery[draw]).T)
        return matrices

    def put_ranks(self, table: Table, row: str, scores: list[np.ndarray]) -> None:
        """Each face's rank in the first draw."""
        names = [self.others.names[number] for number in self.draws[0]]
        table.put_faces(row, names, {"rank": ranks(scores[0])})


def run(bench: Bench, data: Data) -> Report:
    report = Report("Wang and Tang: multiscale MRF synthesis and recognition", [WEIGHTS_NOTE])
    _tables_1_and_2(bench, report, data.all_cufs("train"), data.all_cufs("test"))
    wang_tang_table3.run(bench, data, report)
    wang_tang_figures.run(bench, data, report)
    return report


def _tables_1_and_2(bench: Bench, report: Report, train: Pairs, test: Pairs) -> None:
    split = Split.of(train, test)
    tested = len(split.draws[0])
    report.notes += [
        f"Subset I, for synthesis, is {len(split.subset_i)} fixed faces of the train folders. Each "
        f"of {DRAWS} seeded draws takes {tested} test faces from the {len(test)} in the test "
        f"folders, and leaves the other {len(split.others) - tested} faces to subset II, for the "
        "classifiers. The paper's own split is unpublished. ± is the standard deviation over the "
        "draws, and each face's rank is from the first draw.",
        "The MRF's patches are joined by the minimum error boundary cut, as in the paper. Liu et "
        "al.'s are averaged, as in theirs.",
    ]
    vectors, by_rs_lda = _vectors_by_method(bench, split), {}

    table = report.table("table1", "Table 1: rank 1, in percent")
    for row, (classifier, *published) in TABLE_1.items():
        for column, theirs in zip(COLUMNS, published, strict=True):
            scores = split.scores(classifier, vectors[column])
            table.put_draws(row, column, [*map(rank_one, scores)], theirs)
            split.put_ranks(table, f"{column} + {row}", scores)
            if row == "RS-LDA":
                by_rs_lda[f"{column} + {row}"] = scores

    methods = {
        "Eigenface": _eigenface_scores(split),
        "EGM": _graph_scores(bench, test, split),
        "Nonlinear": split.scores("kernel", vectors["LLE"]),
        **by_rs_lda,
    }
    about = "Nonlinear is Liu et al.'s patch-wise synthesis with their kernel discriminant."
    table, means = report.table("table2", "Table 2: found within each rank, in percent", about), {}
    for row, scores in methods.items():
        curves = np.array([*map(match_curve, scores)])
        for rank, theirs in enumerate(TABLE_2[row], 1):
            table.put_draws(row, rank, curves[:, rank - 1].tolist(), theirs)
        split.put_ranks(table, row, scores)
        means[row] = curves.mean(axis=0)
    report.parts.append(Curves("Table 2 as curves", "Rank", "Found, %", range(1, 11), means))


def _vectors_by_method(bench: Bench, split: Split) -> dict[str, Vectors]:
    """Every face outside subset I, as each method of synthesis presents it to a classifier."""
    faces = split.others

    def synthesized(to: str, method: Method) -> np.ndarray:
        made = bench.synthesize(split.subset_i, faces.sources(to), to, method, method.stitch)
        return vectors_of(made, appearance)

    work = partial(_eigen_vectors, bench.direction(split.subset_i, "sketch"))
    pairs = list(zip(faces.photos, faces.sketches, strict=True))
    eigen = np.array(list(bench.executor.map(work, pairs, "eigen to sketch")))
    sketches, photos = vectors_of(faces.sketches, appearance), vectors_of(faces.photos, appearance)
    return {
        "Eigentransform": (eigen[:, 0], eigen[:, 1]),
        "MRF_SS": (sketches, synthesized("sketch", MRF())),
        "MRF_SP": (synthesized("photo", MRF()), photos),
        "LLE": (sketches, synthesized("sketch", LLE())),
    }


def _eigen_vectors(direction: Direction, pair: tuple[np.ndarray, np.ndarray]) -> Vectors:
    """The shape and texture of one real sketch, and of its photo's eigentransformation."""
    photo, sketch = pair
    real = Eigen().separate(stretch_contrast(sketch), direction)
    return shape_and_texture(*real), shape_and_texture(*Eigen().transform(photo, direction))


def _eigenface_scores(split: Split) -> list[np.ndarray]:
    """Sketches straight against photos, on the eigenfaces of subset II's photos."""
    photos, matrices = vectors_of(split.others.photos, pixels), []
    for draw in split.draws:
        project = PCA().fit(np.delete(photos, draw, axis=0)).transform
        sketches = vectors_of(split.others.sketches[draw], pixels)
        matrices.append(distance_scores(project(sketches), project(photos[draw])))
    return matrices


def _graph_scores(bench: Bench, test: Pairs, split: Split) -> list[np.ndarray]:
    """Sketches straight against photos, by elastic graph matching, which needs no training."""

    def graphs(images: Images) -> list[Graph]:
        return list(bench.executor.map(Graph.of, list(images), "Graphs"))

    scores = match_graphs(graphs(test.sketches), graphs(test.photos))
    return [scores[np.ix_(draw, draw)] for draw in split.draws]
