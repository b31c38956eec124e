"""False leads: how often a search says that somebody stands out when the person is not there."""

import numpy as np

from facesketch.evaluation import large_sets
from facesketch.evaluation.bench import Bench
from facesketch.evaluation.datasets import Data
from facesketch.evaluation.framing import in_frame, subject_of
from facesketch.evaluation.identification import GALLERY_SIZES, Everyday
from facesketch.evaluation.report import Report
from facesketch.evaluation.scores import rank_one
from facesketch.evaluation.searcher import Embeddings, Searcher
from facesketch.gallery.results import STANDS_OUT
from facesketch.portrait.guided import Guided
from facesketch.style.style import Style

_SMALLEST_GALLERY = 30
_LFW_QUERY_STEP = 4  # one LFW person in this many is searched for
_DRAWN_OF_A_GROUP = 200  # model-drawn sketches
_DRAWS = 5  # random galleries of each size


def _standing_out(searcher: Searcher, scores: np.ndarray, drawn: bool | np.ndarray) -> float:
    """The percentage of the searches, a row of scores each, whose first candidate stands out."""
    return float(100 * np.mean(searcher.first_chances(scores, drawn) < STANDS_OUT))


def by_size(
    report: Report,
    searcher: Searcher,
    sets: Everyday,
    everyone: np.ndarray,
    sketches: dict[str, np.ndarray],
) -> None:
    """Add the rate of false leads in galleries of each size, drawn from `everyone`.

    `everyone` is G×D, and starts with `sets.gallery`. `sketches` has further N×D queries, by
    name, whose sitters are not in it.
    """
    about = (
        f"The share of searches in which the first candidate's chance is under {STANDS_OUT:.0%}, "
        "in random galleries of real test faces. With the person absent it should be no more than "
        "that."
    )
    table = report.table("false_leads", "Somebody stands out, in percent", about)
    own, firsts = sets.same_person(len(everyone)), sets.lfw.firsts()[::_LFW_QUERY_STEP]
    drawings = sets.fs2k_sketches.queries @ everyone.T
    photos, rows = sets.lfw_photos.queries[firsts] @ everyone.T, np.arange(len(firsts))
    photos[rows, len(sets.fs2k.files) + _LFW_QUERY_STEP * rows] = np.nan  # the query's own photo
    searches: dict[str, tuple[np.ndarray, bool | np.ndarray]] = {
        "fs2k sketches": (np.where(own, np.nan, drawings), sets.fs2k_sketches.is_sketch),
        **{name: (queries @ everyone.T, True) for name, queries in sketches.items()},
        "lfw photos": (photos, sets.lfw_photos.is_sketch[firsts]),
    }
    queries, mates = sets.other_sittings(len(everyone)).nonzero()
    rng = np.random.default_rng(0)
    for size in (size for size in (_SMALLEST_GALLERY, *GALLERY_SIZES) if size < len(everyone)):
        galleries = [rng.choice(len(everyone), size, replace=False) for _ in range(_DRAWS)]
        for name, (scores, drawn) in searches.items():
            shares = [_standing_out(searcher, scores[:, some], drawn) for some in galleries]
            table.put(f"{name}, person absent", size, float(np.mean(shares)))
        strangers = searches["fs2k sketches"][0][np.ix_(queries, galleries[0][1:])]
        scores = np.column_stack([drawings[queries, mates], strangers])
        right = np.nanargmax(scores, axis=1) == 0
        stands_out = searcher.first_chances(scores, True) < STANDS_OUT
        table.put(
            "fs2k sketches, rightly, from another photo", size, 100 * np.mean(right & stands_out)
        )


def by_group(
    bench: Bench, searcher: Searcher, data: Data, report: Report, artists: np.ndarray
) -> dict[str, Embeddings]:
    """Add the hits and false leads in a gallery of each FairFace group, and return its photos.

    `artists` has the N×D queries of real sketches, whose sitters are in no group.
    """
    about = (
        "Each gallery is one FairFace group, by the set's own labels. FairFace has one photo of a "
        "person, so hits are for model-drawn sketches of that very photo, and flatter the matcher. "
        "A false lead is somebody standing out with the person absent. The last columns search "
        "only the sitter's sex."
    )
    table = report.table("groups", "Hits and false leads by group, in percent", about)
    files, sexes, groups = large_sets.fairface(data)
    read, builtin = {}, Style.builtin()
    for group in np.unique(groups).tolist():
        members = np.flatnonzero(groups == group)
        read[f"fairface, {group}"] = faces = searcher.photos([files[n] for n in members])
        members, faces = members[faces.found], faces[faces.found]
        framed = [in_frame(subject_of(files[n]), "photo") for n in members[:_DRAWN_OF_A_GROUP]]
        sketches = bench.synthesize(builtin, framed, "sketch", Guided(), "average")
        drawn = searcher.frames(sketches, True)
        gallery = faces.vectors.T
        searches = {"model-drawn": drawn @ gallery, "photos": faces.queries @ gallery}
        table.put(group, "photos", len(members))
        table.put(group, "hits", rank_one(searches["model-drawn"]))
        table.put(group, "false leads: artists", _standing_out(searcher, artists @ gallery, True))
        same_sex = sexes[members, None] == sexes[members]
        for title, enrolled in (("false leads", np.ones_like(same_sex)), ("one sex", same_sex)):
            np.fill_diagonal(enrolled, False)
            for kind, scores in searches.items():
                absent = np.where(enrolled[: len(scores)], scores, np.nan)
                table.put(
                    group, f"{title}: {kind}", _standing_out(searcher, absent, kind != "photos")
                )
    return read
