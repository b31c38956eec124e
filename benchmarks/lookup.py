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
from facesketch.gallery import people
from facesketch.gallery.database import Database, bump
from facesketch.gallery.filters import parse_filters
from facesketch.gallery.index import rows_after
from facesketch.gallery.lookup import Lookup
from facesketch.recognition.subspace import unit

FILTERS = {"none": [], "sex": ["sex=f"], "sex and age": ["sex=f", "age=30..34"]}
TOP = 50


def grow(folder, count):
    """Add synthetic people, without portraits, until the gallery holds `count`."""
    database = Database(folder, create=False)
    with database.writing() as db:
        real = next(rows_after(db, 0)).vectors[:246]
        first = db.execute("SELECT max(number) + 1 FROM people").fetchone()[0]
        rng = np.random.default_rng(first)
        shape = np.linalg.cholesky(0.7 * np.cov(real.T) + 0.3 * np.diag(real.var(axis=0))).T
        days = [(date(1950, 1, 1) + timedelta(day)).isoformat() for day in range(20_000)]
        for start in range(first, count + 1, 50_000):
            numbers = range(start, min(start + 50_000, count + 1))
            made = unit(real.mean(axis=0) + rng.standard_normal((len(numbers), len(shape))) @ shape)
            db.executemany(
                "INSERT INTO people VALUES (?, ?)", ((n, f"synthetic {n}") for n in numbers)
            )
            db.executemany("INSERT INTO photos VALUES (?, ?, '', x'')", ((n, n) for n in numbers))
            db.executemany(
                "INSERT INTO vectors VALUES (?, ?)",
                zip(numbers, map(bytes, made.astype(people.VECTOR)), strict=True),
            )
            for name, values in (("sex", ["F", "M"]), ("birth date", days)):
                chosen = rng.choice(values, len(numbers)).tolist()
                db.executemany(
                    f"INSERT INTO details VALUES (?, '{name}', ?)",
                    zip(numbers, chosen, strict=True),
                )
        bump(db, "revision")
    database.close()


def print_lookups():
    """Each filter's lookups with the database out of the system's cache, and then in it."""
    database, queries = Database(Path(sys.argv[1]), create=False), np.load(sys.argv[2])
    lookup, found = Lookup(database), {}

    def timed(filters):
        return [seconds(lookup.find, db, query, TOP, filters) for query in queries]

    with database.reading() as db, database.path.open("rb") as file:
        for name, where in FILTERS.items():
            filters = tuple(one.bind(people.columns(db)) for one in parse_filters(where))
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
            for one in (one.bind(people.columns(db)) for one in parse_filters(where)):
                rows = db.execute(
                    "SELECT person, value FROM details WHERE name = ?", [one.column]
                ).fetchall()
                allowed = {
                    value: one.allows(value, date.today()) for value in {value for _, value in rows}
                }
                passing[[person - 1 for person, value in rows if not allowed[value]]] = False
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
        gallery.enroll(data / "cufsf/test/photos")
        queries = np.array([gallery.matcher.embed(fs.align(file), True) for file in sketches[:200]])
        np.save(scratch / "queries.npy", queries)
        rows, whole = [], []
        for count in (1000, 100_000, 1_000_000):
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
        removing = seconds(gallery.remove, "synthetic 5000")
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
    print(f"\nAmong a million, adding a photo takes {shown(adding)}; a removal, {shown(removing)}.")
