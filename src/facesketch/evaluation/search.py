"""The search protocol: how well a matcher finds people, what it rests on, and where it fails."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from facesketch.errors import DataError, StyleError
from facesketch.evaluation import conditions, face_finding, false_leads, identification
from facesketch.evaluation.bench import WEIGHTS_NOTE, Bench
from facesketch.evaluation.conditions import Change
from facesketch.evaluation.datasets import CUFS, SPLITS, Data, Pairs
from facesketch.evaluation.identification import Everyday
from facesketch.evaluation.own_set import OwnSet
from facesketch.evaluation.report import Curves, Report, Table
from facesketch.evaluation.scores import match_curve, ranks, verification
from facesketch.evaluation.search_entrants import SearchTest, entrants_scores
from facesketch.evaluation.searcher import Embeddings, Searcher
from facesketch.gallery.results import NOTICE
from facesketch.inputs.listing import list_images
from facesketch.recognition.classifiers import RandomSamplingLDA
from facesketch.recognition.matchers import builtin_matcher
from facesketch.recognition.subspace import unit
from facesketch.recognition.synthesis_matcher import FEWEST_PAIRS, SynthesisMatcher
from facesketch.synthesis.mrf import MRF

_MASKS: dict[str, Change] = {
    "face only": conditions.face_only,
    "all but the face": conditions.without_face,
}
_WORSE_PICTURES: dict[str, Change] = {
    "blurred": conditions.blurred,
    "eyes 17 pixels apart": conditions.small,
    "noisy": conditions.noisy,
    "JPEG at quality 12": conditions.compressed,
}
_WORSE_PHOTOS = _WORSE_PICTURES | {
    "dark": conditions.dark,
    "lit from one side": conditions.lit_from_left,
}
_WORSE_SKETCHES = _WORSE_PICTURES | {"faint": conditions.faint, "black and white": conditions.faxed}
_OBSTRUCTED_PHOTOS = 500
_CURVE_RANKS = 20
_IMPOSTORS_FOR_VERIFICATION = 1000  # with fewer, no threshold accepts just 0.1% of them
_ENTRANTS_NOTE = (
    "A row that names a set alone is the built-in matcher's. An entrant that draws is matched by "
    "the cosine of the papers' feature vector, between each sketch and its sketches of the photos."
)


def run(bench: Bench, data: Data) -> Report:
    """On the published sets."""
    report = Report("Search by sketch", [WEIGHTS_NOTE, NOTICE])
    searcher = Searcher(bench.executor, bench.matcher or builtin_matcher())
    people, everyday = identification.run(searcher, data, report)
    photos, sketches = _studio_sets(bench, searcher, data, report)
    hardest = list(photos)[-1]
    pairs = data.pairs("cufsf", "test") if hardest == "cufsf" else data.all_cufs("test")
    gallery, queries = photos[hardest].vectors, sketches[hardest].queries
    changed = _changed_pictures(report, searcher, pairs, gallery, queries)
    if everyday:
        scores = queries @ np.vstack([gallery, everyday.strangers]).T
        row = f"{hardest} sketch to the photo drawn"
        identification.put_one_mate_each(people, row, scores, np.arange(len(scores)), pairs.names)
        studio = {f"{name} sketches": some.queries for name, some in sketches.items()}
        photos |= {"fs2k": everyday.fs2k_photos, "lfw": everyday.lfw_photos}
        photos |= _large_galleries(bench, searcher, data, report, everyday, studio, changed)
        sketches["fs2k"] = everyday.fs2k_sketches
        files = [everyday.lfw.files[n] for n in everyday.lfw.firsts()[:_OBSTRUCTED_PHOTOS]]
        face_finding.obstructed(report, bench.executor, files)
    face_finding.found_and_kind(report, photos, sketches)
    if data.has_optional("scenes", "false faces are not counted"):
        face_finding.scenes(report, bench.executor, list_images(data.place("scenes") / "test"))
    return report


def run_on_own_set(bench: Bench, own: OwnSet) -> Report:
    pairs, files, distractors = own.pairs("test"), own.files("test"), own.distractors()
    photo_files = [photo for photo, _ in files] + distractors
    names = [own.face_name(file) for file in photo_files]
    sketch_files = [sketch for _, sketch in files]
    test = SearchTest(sketch_files, photo_files, names, lambda: pairs, own.training, own.aligned)
    about = (
        f"Each of {len(files)} test sketches seeks its own photo among {len(photo_files)}, of "
        f"which {len(distractors)} have no sketch and are distractors. Every other photo counts "
        "as another person's. A picture in which no face is found is a miss."
    )
    report = Report(
        f"Search by sketch on {own.name}", [about, _ENTRANTS_NOTE, WEIGHTS_NOTE, NOTICE]
    )
    if len(files) * (len(photo_files) - 1) < _IMPOSTORS_FOR_VERIFICATION:
        own.cautions.append(
            "The set is too small to measure 0.1% false accepts. A sketch counts as verified if "
            "its own photo scores above every wrong pair of a sketch and a photo."
        )

    entered = entrants_scores(bench, test)
    if (trained := _papers_matcher(bench, own)) is not None:
        entered = {"MRF + RS-LDA": test.scores_by(bench, trained), **entered}
    searcher = Searcher(bench.executor, bench.matcher or builtin_matcher(), own.aligned)
    photos, sketches = searcher.photos(test.photos), searcher.sketches(test.sketches)
    scores = {own.name: sketches.scores(photos)}
    scores |= {f"{own.name}, {name}": matrix for name, matrix in entered.items()}
    table = report.table("search", "Finding each sketch's photo, in percent")
    for row, matrix in scores.items():
        _put_rates(table, row, matrix, names)
    _match_curves(report, scores)

    usable = np.flatnonzero(np.isin(names[: len(files)], pairs.names))
    _changed_pictures(report, searcher, pairs, photos.vectors[usable], sketches.queries[usable])
    face_finding.found_and_kind(report, {own.name: photos}, {own.name: sketches})
    return report


def _papers_matcher(bench: Bench, own: OwnSet) -> SynthesisMatcher | None:
    """Wang and Tang's search, trained on the set's own training pairs if it has enough."""
    try:
        direction = bench.direction(own.pairs("train"), "photo")
        matcher = SynthesisMatcher(direction, MRF(), RandomSamplingLDA())
        matcher.fit(bench.executor)
    except DataError, StyleError:
        own.cautions.append(
            f"The papers' search is left out: it needs {FEWEST_PAIRS} usable pairs in train."
        )
        return None
    return matcher


def _put_rates(table: Table, row: str, scores: np.ndarray, names: Sequence[str] = ()) -> None:
    """With the photos' `names`, each face's rank is added too."""
    curve = match_curve(scores)
    rates = {"rank 1": curve[0], "rank 10": curve[9], "verified at 0.1%": verification(scores)}
    table.put_row(row, {"sketches": len(scores), **rates})
    if names:
        table.put_faces(
            row, names[: len(scores)], {"rank": ranks(scores), "score": scores.diagonal()}
        )


def _match_curves(report: Report, scores: Mapping[str, np.ndarray]) -> None:
    lines = {row: match_curve(matrix, _CURVE_RANKS) for row, matrix in scores.items()}
    report.parts.append(
        Curves("Match curves", "Rank", "Found, %", range(1, _CURVE_RANKS + 1), lines)
    )


def _studio_sets(
    bench: Bench, searcher: Searcher, data: Data, report: Report
) -> tuple[dict[str, Embeddings], dict[str, Embeddings]]:
    """The papers' test, on CUFS and CUFSF. Returns each one's photos, and its sketches."""
    groups = {"cufs": data.cufs}
    if data.has_optional("cufsf", "the harder tests run on CUFS"):
        groups["cufsf"] = ["cufsf"]
    about = "Among a few hundred studio photos. This is far easier than finding the person."
    table = report.table("search", "Finding the very photo that was drawn, in percent", about)
    photos, sketches, scores = {}, {}, {}
    for group, sets in groups.items():
        tests = {name: _search_test(data, name) for name in sets}
        photo_files = [file for test in tests.values() for file in test.photos]
        sketch_files = [file for test in tests.values() for file in test.sketches]
        photos[group], sketches[group] = (
            searcher.photos(photo_files),
            searcher.sketches(sketch_files),
        )
        scores[group] = sketches[group].scores(photos[group])
        _put_rates(table, group, scores[group], [n for test in tests.values() for n in test.names])
        # An entrant may have results for one part of CUFS only, so each part is searched alone.
        for name, test in tests.items():
            if entered := entrants_scores(bench, test):
                table.about = f"{about} {_ENTRANTS_NOTE}"
                if name != group:
                    _put_rates(table, name, test.scores_by(bench, searcher.matcher), test.names)
                for entrant, matrix in entered.items():
                    _put_rates(table, f"{name}, {entrant}", matrix, test.names)
        if group == "cufsf":
            sides = {
                "photos": (photo_files, photos[group]),
                "sketches": (sketch_files, sketches[group]),
            }
            face_finding.eye_errors(report, data.published_eyes("test"), sides)
    _match_curves(report, scores)
    return photos, sketches


def _search_test(data: Data, name: str) -> SearchTest:
    photos, sketches = map(list, zip(*data.files(name, "test"), strict=True))
    names = [f"{name}/{photo.stem}" for photo in photos]
    training, test = (partial(data.pairs, name, split) for split in SPLITS)
    return SearchTest(sketches, photos, names, test, training, aligned=name in CUFS)


def _changed_pictures(
    report: Report, searcher: Searcher, pairs: Pairs, gallery: np.ndarray, queries: np.ndarray
) -> dict[str, np.ndarray]:
    """Search with parts hidden, and with worse pictures.

    `gallery` and `queries` are the N×D vectors of the unchanged `pairs`. Returns the N×D queries of
    the searches that users make in these ways: partly hidden, faxed and combined.
    """
    frames, photos, sketches = searcher.frames, pairs.photos, pairs.sketches
    about = "Both sides are painted over, or a region of the sketch is left out."
    table, kept = report.table("masking", f"What it rests on, on {pairs.name}", about), {}
    for row, change in _MASKS.items():
        _put_rates(table, row, frames(sketches, True, change) @ frames(photos, False, change).T)
    for region in ("cap", "sunglasses", "mask"):
        hidden = frames(sketches, True, hide=[region])
        _put_rates(table, f"hiding the {region} region", hidden @ gallery.T)
        kept[f"sketches hiding the {region} region"] = hidden

    table = report.table("degraded", f"Worse pictures, on {pairs.name}", "Changed after alignment.")
    for row, change in _WORSE_PHOTOS.items():
        _put_rates(table, f"photos: {row}", queries @ frames(photos, False, change).T)
    worse = {row: frames(sketches, True, change) for row, change in _WORSE_SKETCHES.items()}
    for row, vectors in worse.items():
        _put_rates(table, f"sketches: {row}", vectors @ gallery.T)
    shown = {"Face only": conditions.face_only, "Black and white": conditions.faxed}
    columns = {label: [*map(change, sketches[:2])] for label, change in shown.items()}
    report.pictures("Changed sketches", {"Photo": photos[:2], "Sketch": sketches[:2], **columns})
    kept["sketches in black and white"] = worse["black and white"]
    kept["two copies of a sketch combined"] = unit(worse["black and white"] + worse["blurred"])
    return kept


def _large_galleries(
    bench: Bench,
    searcher: Searcher,
    data: Data,
    report: Report,
    everyday: Everyday,
    studio: dict[str, np.ndarray],
    changed: dict[str, np.ndarray],
) -> dict[str, Embeddings]:
    """Search among up to 10,000 real faces, and return the further sets of photos that were read.

    `studio` has the N×D queries of the studio sets' sketches, and `changed` those of changed ones.
    """
    more = {}
    if data.has_optional("fairface", "the groups are left out"):
        artists = np.vstack([everyday.fs2k_sketches.queries, *studio.values()])
        more = false_leads.by_group(bench, searcher, data, report, artists)
    if data.has_optional("utkface", "the largest gallery is left out"):
        more["utkface"] = searcher.photos(list_images(data.place("utkface") / "test"))
    everyone = np.vstack([everyday.gallery, *(some.vectors[some.found] for some in more.values())])
    identification.growth(report, everyday, everyone)
    false_leads.by_size(report, searcher, everyday, everyone, studio | changed)
    identification.second_photos(report, searcher.matcher, everyday)
    return more
