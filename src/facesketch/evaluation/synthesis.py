"""Every method in both directions on the field's usual splits, beside published outputs."""

from collections import defaultdict

import numpy as np

from facesketch.evaluation import conditions, portraits
from facesketch.evaluation.bench import WEIGHTS, Bench, Images
from facesketch.evaluation.datasets import SPLITS, Pairs
from facesketch.evaluation.metrics import METRICS
from facesketch.evaluation.report import Report
from facesketch.evaluation.scores import interval, rank_one
from facesketch.portrait.guided import Guided
from facesketch.portrait.methods import DEFAULT, METHODS
from facesketch.recognition.appearance import appearance
from facesketch.recognition.synthesis_matcher import STRATEGIES, fit_on_pairs
from facesketch.style.style import Style
from facesketch.synthesis.mwf import MWF

CHANGES = {
    "darkened to 40%": conditions.dark,
    "lit from one side": conditions.lit_from_left,
    "tinted": conditions.tinted,
    "cluttered background": conditions.cluttered,
}
_DRAWS = 10


def run(bench: Bench) -> Report:
    data, report = bench.data, Report("Synthesis")
    names = [*data.cufs, *["cufsf"] * data.wants("cufsf", "the hard set is left out")]
    splits = {name: [data.pairs(name, split) for split in SPLITS] for name in names}
    report.notes += [
        "Each set's test folder is drawn by a style trained on its train folder: "
        + ", ".join(f"{name} {len(train)}/{len(test)}" for name, (train, test) in splits.items())
        + ". CUFSF is aligned by our landmark model. Overlaps are averaged.",
        "± is a 95% confidence interval over the faces. NLDA is rank 1, in %, by null-space LDA "
        f"with all its dimensions, fitted on 44% of the test faces, over {_DRAWS} seeded draws.",
        f"{WEIGHTS} Of these methods, guided uses a guide, and eigen the landmarks.",
    ]
    for to in STRATEGIES:
        pooled: dict[str, list[Images]] = defaultdict(list)
        for name, (train, test) in splits.items():
            made = bench.entered(train, test, to, peers=True)
            sources, seconds = test.sources(to), {}
            for label, method in METHODS.items():
                made[label] = bench.synthesize(train, sources, to, method())
                seconds[label] = bench.seconds(train, sources, to, method())
            if to == "sketch":
                made["guided, built-in style"] = bench.synthesize(
                    Style.builtin(), sources, to, Guided()
                )
            _tables(bench, report, name, to, made, test, seconds)
            report.pictures(f"{name} to {to}", {"Input": sources, "Real": test.targets(to), **made})
            for label, images in made.items():
                pooled[label] += [images] * (name in data.cufs)
        if len(data.cufs) > 1:
            whole = {
                k: [i for part in v for i in part]
                for k, v in pooled.items()
                if len(v) == len(data.cufs)
            }
            _tables(bench, report, "cufs", to, dict(whole), data.all_cufs("test"), {})
    _robustness(bench, report, *splits["cuhk"])
    if "cufsf" in splits:
        _artists(bench, report, {name: splits[name] for name in ("cuhk", "cufsf")})
    if data.wants("fs2k", "no everyday portrait is scored against an artist's"):
        portraits.by_artist(bench, report)
    if data.wants("celebamask", "the outlines are not checked"):
        portraits.outlines(bench, report)
    return report


def _tables(
    bench: Bench,
    report: Report,
    name: str,
    to: str,
    made: dict[str, Images],
    test: Pairs,
    seconds: dict[str, float],
) -> None:
    real = test.targets(to)
    scores = {label: bench.score(images, real) for label, images in made.items()}
    table = report.table(f"{name}_to_{to}", f"{name} to {to}", f"{len(test)} faces.", 3, "ci95")
    paired = report.table(
        f"{name}_to_{to}_paired", f"{name} to {to}, less {DEFAULT}", "Face by face.", 3, "ci95"
    )
    gallery = np.array([*map(appearance, real)])
    for label, own in scores.items():
        for metric, values, base in zip(METRICS, own.T, scores[DEFAULT].T, strict=True):
            table.put(label, metric, values.mean(), spread=interval(values))
            if label != DEFAULT:
                paired.put(label, metric, (values - base).mean(), spread=interval(values - base))
        table.put(label, "nlda", _recognised(np.array([*map(appearance, made[label])]), gallery))
        if label in seconds:
            table.put(label, "seconds", seconds[label])


def _recognised(queries: np.ndarray, gallery: np.ndarray) -> float:
    found = []
    for seed in range(_DRAWS):
        order = np.random.default_rng(seed).permutation(len(queries))
        train, test = np.split(order, [round(len(order) * 150 / 338)])
        fitted = fit_on_pairs("null-space-lda", queries[train], gallery[train])
        found.append(rank_one(fitted.embed(queries[test]) @ fitted.embed(gallery[test]).T))
    return float(np.mean(found))


def _robustness(bench: Bench, report: Report, train: Pairs, test: Pairs) -> None:
    table = report.table("robustness", "SSIM lost on CUHK when the photo changes", digits=3)
    changed = {name: [*map(change, test.photos)] for name, change in CHANGES.items()}
    for label, method in (("guided", Guided()), ("mwf", MWF())):
        plain = bench.score(bench.synthesize(train, test.photos, "sketch", method), test.sketches)
        made = {
            name: bench.synthesize(train, photos, "sketch", method)
            for name, photos in changed.items()
        }
        for name, images in made.items():
            table.put(label, name, (plain - bench.score(images, test.sketches))[:, 0].mean())
        report.pictures(f"{label} on changed photos", made, count=1)
    report.pictures("The changed photos", changed, count=1)


def _artists(bench: Bench, report: Report, splits: dict[str, list[Pairs]]) -> None:
    about = "Rows are styles of 20 pairs; columns, whose test photos and sketches."
    table = report.table("artists", "Each style against each artist", about, digits=3)
    shown: dict[str, Images] = {"Photo": splits["cufsf"][1].photos}
    for name, (train, _) in splits.items():
        few = train.pick(np.arange(0, len(train), max(len(train) // 20, 1))[:20])
        for other, (_, test) in splits.items():
            shown[f"{name} style"] = made = bench.synthesize(few, test.photos, "sketch", Guided())
            for metric, value in zip(
                METRICS, bench.score(made, test.sketches).mean(0), strict=True
            ):
                table.put(f"{name} style", f"{other} {metric}", value)
    report.pictures("Two styles", shown)
