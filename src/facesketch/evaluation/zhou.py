"""The experiments of Zhou, Kuang and Wong (CVPR 2012), on the pairs in `cufs/cuhk`."""

from dataclasses import replace

import numpy as np

from facesketch.evaluation import grey_levels
from facesketch.evaluation.bench import Bench
from facesketch.evaluation.datasets import SPLITS, Data, Images, Pairs, vectors_of
from facesketch.evaluation.report import Curves, Report
from facesketch.evaluation.scores import match_curve, ranks
from facesketch.inputs.images import to_grey
from facesketch.recognition.appearance import appearance
from facesketch.recognition.classifiers import PCA
from facesketch.synthesis.direction import Method
from facesketch.synthesis.mrf import MRF
from facesketch.synthesis.mwf import MWF, POSE_RADIUS

METHODS: dict[str, Method] = {"MWF": MWF(), "MRF": MRF()}
DIMENSIONS = (50, 60, 70, 80, 90, 99)
# Read off the paper's plot: for a method and a rank, the percentage found by dimensions.
FIGURE_4 = {
    ("MWF", 1): {50: 81, 99: 88},
    ("MRF", 1): {50: 76, 99: 82},
    ("MWF", 10): {50: 98, 99: 99},
    ("MRF", 10): {50: 95, 99: 98},
}
_PUBLISHED_ITERATIONS = 10  # within which the cascade "normally converges"
_ITERATIONS_TO_OPTIMUM = 60
_CONVERGENCE_FACES = 10


def run(bench: Bench, data: Data) -> Report:
    train, test = (data.pairs("cuhk", split) for split in SPLITS)
    report = Report("Zhou, Kuang and Wong: Markov weight fields")
    report.notes.append(
        f"The pairs in cufs/cuhk: {len(train)} training and {len(test)} test faces. Patches are "
        "joined by the minimum error boundary cut. No built-in weights take part."
    )
    for to, figure in (("sketch", 3), ("photo", 7)):
        made: dict[str, Images] = {
            name: bench.synthesize(train, test.sources(to), to, method, "cut")
            for name, method in METHODS.items()
        }
        made |= bench.entered(train, test, to, "cut")
        if to == "sketch":
            _figure_4(report, made, test)
            control = bench.synthesize(train, train.photos, to, MWF(), "cut", leave_one_out=True)
            grey_levels.run(report, made, test.sketches, control, train.sketches)
        table = report.table(f"to_{to}", f"Synthesis to {to}", digits=3)
        for name, images in made.items():
            bench.put_scores(table, name, images, test.targets(to), test.names)
        columns = {"Input": test.sources(to), **made, "Real": test.targets(to)}
        report.pictures(f"Figure {figure}", columns)
    _convergence(bench, report, train, test)
    if data.has_optional("hard-photos", "the pose and grey-level examples are left out"):
        _figures_5_and_6(bench, data, report, train)
    return report


def _figure_4(report: Report, made: dict[str, Images], test: Pairs) -> None:
    about = (
        "PCA is fitted on the artist's test sketches, which are also the gallery, as in the paper. "
        f"Each face's rank is at {DIMENSIONS[-1]} dimensions."
    )
    table = report.table("figure4", "Figure 4: found by PCA, in percent, by dimension", about)
    gallery, lines = vectors_of(test.sketches, appearance), {}
    fitted = [PCA(dimensions).fit(gallery) for dimensions in DIMENSIONS]
    for name, images in made.items():
        queries = vectors_of(images, appearance)
        scores = [pca.embed(queries) @ pca.embed(gallery).T for pca in fitted]
        table.put_faces(name, test.names, {"rank": ranks(scores[-1])})
        for rank in (1, 10):
            row, published = f"{name} rank {rank}", FIGURE_4.get((name, rank), {})
            lines[row] = [match_curve(one)[rank - 1] for one in scores]
            for dimensions, ours in zip(DIMENSIONS, lines[row], strict=True):
                table.put(row, dimensions, ours, published.get(dimensions))
    report.parts.append(Curves("Figure 4", "Dimensions", "Found, %", DIMENSIONS, lines))


def _convergence(bench: Bench, report: Report, train: Pairs, test: Pairs) -> None:
    direction, iterations = bench.direction(train, "sketch"), range(_PUBLISHED_ITERATIONS + 1)
    photos, excess, needed = test.photos[:_CONVERGENCE_FACES], [], []
    for photo in photos:
        problem = direction.problem(photo)
        objective = np.array(MWF(iterations=_ITERATIONS_TO_OPTIMUM, tolerance=0).trace(*problem)[1])
        excess.append(100 * (objective.take(iterations, mode="clip") / objective[-1] - 1))
        needed.append(len(MWF().trace(*problem)[1]) - 1)
    about = (
        f"The fine step, on {len(photos)} faces. The paper says that it normally converges within "
        f"{_PUBLISHED_ITERATIONS} iterations."
    )
    table = report.table("convergence", "The cascade's convergence", about, digits=3)
    mean = np.mean(excess, axis=0)
    table.put_row("Above the optimum after each iteration, %", dict(enumerate(mean)))
    table.put("Iterations until it stops", "mean", float(np.mean(needed)), _PUBLISHED_ITERATIONS)
    report.parts.append(
        Curves("The cascade", "Iteration", "Above the optimum, %", iterations, {"MWF": mean})
    )


def _figures_5_and_6(bench: Bench, data: Data, report: Report, train: Pairs) -> None:
    turned, everyday = data.hard_photos("p"), data.hard_photos("r")
    wide = MWF(tuple(replace(layer, radius=POSE_RADIUS) for layer in MWF().layers))
    methods = {**METHODS, "MWF, wide windows": wide}
    made = {
        name: bench.synthesize(train, turned, "sketch", one, "cut") for name, one in methods.items()
    }
    report.pictures("Figure 5: pose", {"Photo": turned, **made})
    inputs = {"colour": everyday, "grey": [*map(to_grey, everyday)]}
    made = {
        f"{name} in {kind}": bench.synthesize(train, photos, "sketch", method, "cut")
        for kind, photos in inputs.items()
        for name, method in METHODS.items()
    }
    report.pictures("Figure 6: everyday photos", {"Photo": everyday, **made})
