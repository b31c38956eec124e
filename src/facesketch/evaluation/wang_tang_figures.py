"""The comparisons of Wang and Tang's Figures 10 to 16."""

from functools import partial

import numpy as np

from facesketch.evaluation.bench import Bench
from facesketch.evaluation.datasets import SPLITS, Data, Images, Pairs
from facesketch.evaluation.report import Report
from facesketch.synthesis.direction import Direction, Method
from facesketch.synthesis.eigen import Eigen
from facesketch.synthesis.grid import COARSE, FINE
from facesketch.synthesis.lle import LLE
from facesketch.synthesis.mrf import MRF

ITERATIONS = (0, 5, 40)  # of belief propagation, in Figure 11
_PUBLISHED_CHANGE = 80.0  # the percentage of patches that belief propagation is said to change
# For each figure's number and subject, the methods that it compares.
COMPARISONS: dict[tuple[int, str], dict[str, Method]] = {
    (11, "iterations"): {f"{count} iterations": MRF(iterations=count) for count in ITERATIONS},
    (12, "MMSE against MAP"): {"MMSE": MRF(estimate="mmse"), "MAP": MRF()},
    (13, "one scale against two"): {"10×10": MRF((FINE,)), "20×20": MRF((COARSE,)), "Both": MRF()},
    (14, "the global eigentransformation"): {"Eigentransform": Eigen(), "MRF": MRF()},
    (15, "Liu et al.'s method"): {"Nonlinear": LLE(), "MRF": MRF()},
}


def run(bench: Bench, data: Data, report: Report) -> None:
    _on_each_set(bench, data, report, 10, "sketch")
    train, test = (data.pairs("cuhk", split) for split in SPLITS)
    for (number, title), methods in COMPARISONS.items():
        about = "On the pairs in cufs/cuhk."
        table = report.table(f"figure{number}", f"Figure {number}: {title}", about, digits=3)
        columns: dict[str, Images] = {"Photo": test.photos, "Artist": test.sketches}
        for name, method in methods.items():
            columns[name] = bench.synthesize(train, test.photos, "sketch", method, method.stitch)
            bench.put_scores(table, name, columns[name], test.sketches, test.names)
        if number == 11:
            work = partial(_patches_changed, bench.direction(train, "sketch"))
            shares = np.mean(
                list(bench.executor.map(work, list(test.photos), "Iterations")), axis=0
            )
            table.about += " The paper says that more than 80% of the patches change."
            for name, share in zip(methods, shares, strict=True):
                published = _PUBLISHED_CHANGE if name == f"{ITERATIONS[-1]} iterations" else None
                table.put(name, "changed, %", share, published)
        report.pictures(f"Figure {number}", columns, count=2)
    _on_each_set(bench, data, report, 16, "photo")


def _patches_changed(direction: Direction, photo: np.ndarray) -> list[float]:
    """After each number of iterations, the percentage of nodes that left their closest patch."""
    image, exemplars = direction.problem(photo)
    solutions = (MRF(iterations=count).solve(image, exemplars) for count in ITERATIONS)
    return [100 * (1 - solution.weights[:, 0].mean()) for solution in solutions]


def _on_each_set(bench: Bench, data: Data, report: Report, number: int, to: str) -> None:
    about = "Each set is drawn from its own training faces; AR by leaving one out of all its faces."
    table = report.table(f"figure{number}", f"Figure {number}: synthesis to {to}", about, digits=3)
    for name in data.cufs:
        train, test = (data.pairs(name, split) for split in SPLITS)
        for entrant, images in bench.entered(train, test, to, "cut").items():
            row = f"{name}, {entrant} (test folder)"
            bench.put_scores(table, row, images, test.targets(to), test.names)
        if name == "ar":
            train = test = Pairs.join([train, test])
        made = bench.synthesize(
            train, test.sources(to), to, MRF(), "cut", leave_one_out=train is test
        )
        bench.put_scores(table, name, made, test.targets(to), test.names)
        columns: dict[str, Images] = {
            "Input": test.sources(to),
            "Real": test.targets(to),
            "Synthesized": made,
        }
        report.pictures(f"Figure {number}: {name}", columns, count=2)
