"""Galleries of up to a million synthetic vectors, against face_recognition's NumPy scan.

The vectors are Gaussian with the mean and covariance of real photos' vectors, and the real CUFSF
test photos lie among them. The queries are real sketches.
"""

import json
import os
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np

import facesketch as fs
from benchmarks.measuring import command, peak_megabytes, python, seconds, shown, table, warm
from facesketch.gallery import changes, columns
from facesketch.gallery.arrays import last_number
from facesketch.gallery.crops import FRAME_GEOMETRY, StoredPicture, as_stored
from facesketch.gallery.database import Database
from facesketch.gallery.filters import Verdict, parse_filters
from facesketch.gallery.index import rows_after
from facesketch.gallery.lookup import Lookup
from facesketch.recognition.subspace import unit

FILTERS = {"none": [], "sex": ["sex=f"], "sex and age": ["sex=f", "age=30..34"]}
TOP = 50
SIZES = 1000, 100_000, 1_000_000


def grow(folder, count, picture=b"-"):
    """Add synthetic people, each with this `picture`, until the gallery holds `count`."""
    database = Database(folder, create=False)
    with database.reading() as db:
        real, first = next(rows_after(db, 0)).vectors[:246], last_number(db, "people") + 1
    rng = np.random.default_rng(first)
    shape = np.linalg.cholesky(0.7 * np.cov(real.T) + 0.3 * np.diag(real.var(axis=0))).T
    days = [(date(1950, 1, 1) + timedelta(day)).isoformat() for day in range(20_000)]
    for start in range(first, count + 1, 10_000):
        numbers = range(start, min(start + 10_000, count + 1))
        made = unit(real.mean(axis=0) + rng.standard_normal((len(numbers), len(shape))) @ shape)
        drawn = (rng.choice(values, len(numbers)).tolist() for values in (["F", "M"], days))
        with database.writing() as db:
            for number, vector, sex, born in zip(numbers, made, *drawn, strict=True):
                name = f"synthetic {number}"
                person = changes.add_person(db, name)
                booking = changes.add_booking(db, person, None, {"sex": sex, "birth date": born})
                kept = StoredPicture(picture, FRAME_GEOMETRY, as_stored(vector))
                changes.add_photo(db, booking, "face", name, name.encode(), kept)
            changes.refresh(db, numbers)
    database.close()


def print_lookups():
    """Each filter's lookups with the database out of the system's cache, and then in it."""
    database, queries = Database(Path(sys.argv[1]), create=False), np.load(sys.argv[2])
    lookup, found = Lookup(database), {}

    def timed(filters):
        return [seconds(lookup.find, db, query, TOP, filters) for query in queries]

    with database.reading() as db, database.path.open("rb") as file:
        for name, where in FILTERS.items():
            filters = parse_filters(where)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            first, *from_disk = timed(filters)
            lists = [lookup.find(db, query, TOP, filters).photos.tolist() for query in queries]
            found[name] = first, np.median(timed(filters)), np.median(from_disk), lists
    print(json.dumps([found, peak_megabytes()]))


def exact(folder, queries):
    """For each filter, each query's best photos by a scan of everything."""
    database = Database(folder, create=False)
    with database.reading() as db:
        scores = np.hstack([queries @ rows.vectors.T for rows in rows_after(db, 0)])
        best = {}
        for name, where in FILTERS.items():
            passing = np.ones(scores.shape[1], bool)
            for one in parse_filters(where):
                (column,) = one.columns_among(columns.names(db))
                values = dict(columns.values(db, column))
                verdicts = one.judge(column, values.values(), date.today())
                failing = [e for e, v in zip(values, verdicts, strict=True) if v == Verdict.DIFFERS]
                passing &= ~np.isin(columns.entries_by_person(db, column)[1:-1], failing)
            photos = np.flatnonzero(passing)
            tops = (np.argpartition(-row[photos], TOP)[:TOP] for row in scores)
            best[name] = [
                1 + photos[top[np.argsort(-row[photos[top]])]]
                for top, row in zip(tops, scores, strict=True)
            ]
    database.close()
    return best


def run(data, scratch):
    folder, sketches = scratch / "gallery", sorted((data / "cufsf/test/sketches").iterdir())
    with fs.Gallery(folder) as gallery:
        gallery.enroll(data / "cufsf/test/photos", kind="photo")
        matcher = gallery.matcher
        vectors = (matcher.embed(fs.align(file), True) for file in sketches[:200])
        queries = np.array([unit(matcher.as_query(vector, True)) for vector in vectors])
        np.save(scratch / "queries.npy", queries)
        rows, whole = [], []
        for count in SIZES:
            grow(folder, count)
            indexing = seconds(gallery.reindex)
            gallery.close()  # so that the gigabyte just written is settled, as in a gallery in use
            os.sync()
            known = np.random.default_rng(0).random((count, 128))
            peer = warm(lambda face, known=known: np.linalg.norm(known - face, axis=1), known[:4])
            code = "import benchmarks.lookup as b; b.print_lookups()"
            found, peak = json.loads(python(code, folder, scratch / "queries.npy"))
            for name, truths in exact(folder, queries).items():
                first, *later, lists = found[name]
                both = list(zip(lists, truths, strict=True))
                top = np.mean([ours[0] == truth[0] for ours, truth in both])
                kept = np.mean([np.isin(truth, ours).mean() for ours, truth in both])
                times = [f"{shown(one)} ({peer / one:.1f}×)" for one in later]
                rows.append([f"{count:,}", name, shown(first), *times, f"{top:.1%}", f"{kept:.1%}"])
            searches = (
                command("search", folder, sketches[0], *more)[0]
                for more in ([], ["--sex", "f", "--age", "30-34"])
            )
            whole.append(
                [f"{count:,}", shown(peer), f"{peak} MB", *map(shown, searches), shown(indexing)]
            )
        adding = command("enroll", folder, data / "london/test/neutral/005.jpg")[0]
        removing = command("remove", folder, "synthetic 500")[0]
        listing = [seconds(gallery.page, find) for find in ("", "1990 synthetic")]
    header = [
        "Photos",
        "Filter",
        "First lookup",
        "Later, cached",
        "Later, from disk",
        "Top hit kept",
        "Top 50 kept",
    ]
    table("Lookup among synthetic vectors", header, rows)
    header = [
        "Photos",
        "NumPy scan",
        "Lookup's memory",
        "search, cold",
        "With filters",
        "Making the index",
    ]
    table("The same galleries", header, whole)
    print(
        f"\nAmong {count:,}, `enroll` of one photo takes {shown(adding)} and `remove` takes "
        f"{shown(removing)}, both cold. A page of people takes {shown(listing[0])}, and "
        f"{shown(listing[1])} with words to find."
    )
