"""The synthesis protocol: every method in both directions, beside other people's."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from facesketch.errors import SettingsError
from facesketch.evaluation import conditions, portraits
from facesketch.evaluation.bench import WEIGHTS_NOTE, Bench
from facesketch.evaluation.conditions import Change
from facesketch.evaluation.datasets import SPLITS, Data, Images, Pairs, vectors_of
from facesketch.evaluation.entrants import Entrants
from facesketch.evaluation.metrics import METRICS
from facesketch.evaluation.own_set import OwnSet
from facesketch.evaluation.report import Report
from facesketch.evaluation.scores import interval, rank_one
from facesketch.portrait.guided import Guided
from facesketch.portrait.methods import DEFAULT, METHODS
from facesketch.recognition.appearance import appearance
from facesketch.recognition.synthesis_matcher import fit_on_pairs
from facesketch.style.style import Style
from facesketch.synthesis.mwf import MWF

_STITCH = "average"  # the same for every method, so that their scores differ by the patches alone
_LIGHT_CHANGES: dict[str, Change] = {
    "darkened to 40%": conditions.dark,
    "lit from one side": conditions.lit_from_left,
    "tinted": conditions.tinted,
}
_NLDA_DRAWS = 10
_NLDA_TRAINING_SHARE = 150 / 338  # the field's usual split of CUFS's test faces
_NLDA_FEWEST_FACES = 8
_SMALL_STYLE = 20  # pairs
_METHOD_NOTES = [
    "Overlaps are averaged. ± is a 95% confidence interval over the faces. NLDA is rank 1, in %, "
    f"by null-space LDA with all its dimensions, fitted on {_NLDA_TRAINING_SHARE:.0%} of the test "
    f"faces, over {_NLDA_DRAWS} seeded draws. It needs {_NLDA_FEWEST_FACES} test faces.",
    f"{WEIGHTS_NOTE} Of these methods, guided uses a guide, and eigen the landmarks. The guides' "
    "training used SSIM and FSIM as losses, which favours guided on those two.",
]


def run(bench: Bench, data: Data) -> Report:
    """On the published sets."""
    names = list(data.cufs)
    if data.has_optional("cufsf", "the hard set is left out"):
        names.append("cufsf")
    sets = {name: (data.pairs(name, "train"), data.pairs(name, "test")) for name in names}
    sizes = ", ".join(f"{name} {len(train)}/{len(test)}" for name, (train, test) in sets.items())
    about = (
        f"Each set's test folder is drawn by a style trained on its train folder: {sizes}. CUFSF "
        "is aligned by our landmark model."
    )
    report, peers = Report("Synthesis", [about, *_METHOD_NOTES]), _peers(data)
    if taken := peers.drawers.keys() & {*bench.entrants.drawers, *bench.entrants.methods}:
        raise SettingsError(f"{min(taken)!r} is one of the peers; give yours another name")
    for to in ("sketch", "photo"):
        pooled: dict[str, list[np.ndarray]] = defaultdict(list)
        for name, (train, test) in sets.items():
            made = _compare_methods(bench, report, train, test, to, peers.results(train, test, to))
            for label, images in made.items() if name in data.cufs else ():
                pooled[label].extend(images)
        if len(data.cufs) > 1:
            test = data.all_cufs("test")
            whole = {label: images for label, images in pooled.items() if len(images) == len(test)}
            _score_tables(bench, report, "cufs", to, whole, test, {})
    changes = {**_LIGHT_CHANGES, "cluttered background": conditions.cluttered}
    _robustness(bench, report, *sets["cuhk"], changes)
    if "cufsf" in sets:
        _two_artists(bench, report, {name: sets[name] for name in ("cuhk", "cufsf")})
    if data.has_optional("fs2k", "no everyday portrait is scored against an artist's"):
        portraits.by_artist(bench, data, report)
    if data.has_optional("celebamask", "the outlines are not checked"):
        portraits.outlines(data, report)
    return report


def run_on_own_set(bench: Bench, own: OwnSet) -> Report:
    train, test = (own.pairs(split) for split in SPLITS)
    about = (
        f"{len(test)} test pairs are drawn by a style trained on {len(train)} training pairs. We "
        f"aligned {train.realigned + test.realigned} of their pictures by the eyes that we found, "
        "and took any others as they were. A pair with an unusable picture is left out."
    )
    report = Report(f"Synthesis on {own.name}", [about, *_METHOD_NOTES])
    for to in ("sketch", "photo"):
        _compare_methods(bench, report, train, test, to, {})
    _robustness(bench, report, train, test, _LIGHT_CHANGES)
    return report


def _peers(data: Data) -> Entrants:
    """Published methods' own outputs."""
    folders: list[Path] = []
    if data.has_optional("peers", "no published outputs are scored"):
        folders = sorted(filter(Path.is_dir, data.place("peers").iterdir()))
    return Entrants({folder.name: folder for folder in folders}, only_set="")


def _compare_methods(
    bench: Bench, report: Report, train: Pairs, test: Pairs, to: str, peers: dict[str, Images]
) -> dict[str, Images]:
    """Add one set's tables and pictures for one direction, and return each method's images."""
    made = bench.entered(train, test, to, _STITCH) | peers
    sources, seconds = test.sources(to), {}
    for label, method in METHODS.items():
        made[label] = bench.synthesize(train, sources, to, method(), _STITCH)
        seconds[label] = bench.seconds(train, sources, to, method())
    if to == "sketch":
        builtin = Style.builtin()
        made["guided, built-in style"] = bench.synthesize(builtin, sources, to, Guided(), _STITCH)
    _score_tables(bench, report, test.name, to, made, test, seconds)
    report.pictures(f"{test.name} to {to}", {"Input": sources, "Real": test.targets(to), **made})
    return made


def _score_tables(
    bench: Bench,
    report: Report,
    name: str,
    to: str,
    made: Mapping[str, Images],
    test: Pairs,
    seconds: Mapping[str, float],
) -> None:
    """Each method's scores, and then their paired differences from the default method's."""
    real = test.targets(to)
    scores = {label: bench.score(images, real) for label, images in made.items()}
    table = report.table(f"{name}_to_{to}", f"{name} to {to}", f"{len(test)} faces.", 3, "ci95")
    paired = report.table(
        f"{name}_to_{to}_paired", f"{name} to {to}, minus {DEFAULT}", "Face by face.", 3, "ci95"
    )
    gallery = vectors_of(real, appearance)
    for label, own in scores.items():
        for metric, values, base in zip(METRICS, own.T, scores[DEFAULT].T, strict=True):
            table.put(label, metric, values.mean(), spread=interval(values))
            if name == test.name:  # a pool of sets would only repeat their faces
                table.put_faces(label, test.names, {metric: values})
            if label != DEFAULT:
                paired.put(label, metric, (values - base).mean(), spread=interval(values - base))
        if len(test) >= _NLDA_FEWEST_FACES:
            table.put(label, "nlda", _nlda_rank_one(vectors_of(made[label], appearance), gallery))
        if label in seconds:
            table.put(label, "seconds", seconds[label])


def _nlda_rank_one(queries: np.ndarray, gallery: np.ndarray) -> float:
    """The percentage of synthesized faces that null-space LDA matches to the real ones."""
    found = []
    for seed in range(_NLDA_DRAWS):
        order = np.random.default_rng(seed).permutation(len(queries))
        train, test = np.split(order, [round(len(order) * _NLDA_TRAINING_SHARE)])
        fitted = fit_on_pairs("null-space-lda", queries[train], gallery[train])
        found.append(rank_one(fitted.embed(queries[test]) @ fitted.embed(gallery[test]).T))
    return float(np.mean(found))


def _robustness(
    bench: Bench, report: Report, train: Pairs, test: Pairs, changes: Mapping[str, Change]
) -> None:
    def mean_ssim(sketches: Images) -> float:
        return bench.score(sketches, test.sketches)[:, 0].mean()

    table = report.table("robustness", f"SSIM lost on {test.name} when the photo changes", digits=3)
    changed = {name: [*map(change, test.photos)] for name, change in changes.items()}
    for label, method in (("guided", Guided()), ("mwf", MWF())):
        unchanged = mean_ssim(bench.synthesize(train, test.photos, "sketch", method, _STITCH))
        made = {
            name: bench.synthesize(train, photos, "sketch", method, _STITCH)
            for name, photos in changed.items()
        }
        table.put_row(label, {name: unchanged - mean_ssim(some) for name, some in made.items()})
        report.pictures(f"{label} on changed photos", made, count=1)
    report.pictures("The changed photos", changed, count=1)


def _two_artists(bench: Bench, report: Report, sets: Mapping[str, tuple[Pairs, Pairs]]) -> None:
    """Whether a small style draws more like its own artist than another artist's style does."""
    about = f"Rows are styles of {_SMALL_STYLE} pairs; columns, whose test photos and sketches."
    table = report.table("artists", "Each style against each artist", about, digits=3)
    shown: dict[str, Images] = {"Photo": sets["cufsf"][1].photos}
    for name, (train, _) in sets.items():
        step = max(len(train) // _SMALL_STYLE, 1)
        few, row = train.pick(np.arange(0, len(train), step)[:_SMALL_STYLE]), f"{name} style"
        for other, (_, test) in sets.items():
            shown[row] = bench.synthesize(few, test.photos, "sketch", Guided(), _STITCH)
            means = bench.score(shown[row], test.sketches).mean(axis=0)
            for metric, value in zip(METRICS, means, strict=True):
                table.put(row, f"{other} {metric}", value)
    report.pictures("Two styles", shown)
