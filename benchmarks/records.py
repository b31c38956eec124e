"""Calls, routes and commands for galleries and cases, on a new gallery and on a long-used one.

A call should take about as long on both, unless it has to read everybody, as `list` does, or a
whole case or sitting. All but forty of the people have synthetic vectors, and the log is filled
with copies of one real search.
"""

import hashlib
import os
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from types import SimpleNamespace

import numpy as np

import facesketch as fs
from benchmarks.lookup import grow
from benchmarks.measuring import command, seconds, serving, shown, table
from facesketch.faces.face import Choice
from facesketch.gallery import findings, log, people
from facesketch.gallery.lineage import Origin
from facesketch.gallery.searching import SearchOptions, log_search, probes_of
from facesketch.gallery.vault import NOTES
from facesketch.inputs.images import encode_image


@dataclass(frozen=True)
class Size:
    people: int
    searches: int  # in the whole log, five to a case, each with one review
    searches_in_long_case: int
    strokes: int  # in one sitting


SIZES = Size(100, 10, 2, 10), Size(100_000, 5000, 100, 1000)
REAL_PHOTOS = 40
REPEATS = 3
LONG_CASE = "long case"
STROKE = np.zeros((3, 20), np.uint8)
GREY_SQUARE = encode_image(np.full((8, 8), 128, np.uint8), ".jpg")


def _fill_log(gallery, sketch, size):
    (probe,) = probes_of(sketch, Choice(), "sketch")
    ranking = gallery.rank([probe], SearchOptions.of(20, "sex=f", ()))
    with gallery.database.writing() as db:
        for n in range(size.searches):
            origin = Origin([hashlib.sha256(b"%d" % n).digest()])
            query = replace(probe.logged, name=f"sketch {n}.jpg", origin=origin, framed=GREY_SQUARE)
            case = LONG_CASE if n < size.searches_in_long_case else f"case {n // 5}"
            operator = f"operator {n % 20}"
            search = log_search(db, [SimpleNamespace(logged=query)], ranking, case, operator)
            log.mark_shown(db, search, operator)
            lead = log.leads(db, search)[n % 10]
            person = findings.owner_of_photo(db, lead.photo)
            findings.add(db, person, lead, operator, findings.LISTED)
            review = findings.add(db, person, lead, operator, findings.REVIEWED, "possible", True)
            NOTES.add(db, review, {"note": f"The brow of {people.id_of(db, person)} agrees."})


def build(folder, data, size):
    """Make a gallery of this size, whose last search is a sitting."""
    sketch = data / "cufsf/test/sketches/00003.jpg"
    with fs.Gallery(folder) as gallery:
        gallery.enroll(sorted((data / "cufsf/test/photos").iterdir())[:REAL_PHOTOS], kind="photo")
        grow(folder, size.people, GREY_SQUARE)
        gallery.reindex()
        _fill_log(gallery, sketch, size)
        sitting = fs.Cases(gallery).begin_sitting(sketch, case="sitting")
        for n in range(size.strokes):
            sitting.edit(STROKE + n % 100, (20 * (n % 29), 3 * (n % 241)))
    os.sync()


class Fresh:
    """Inputs that no earlier call has used, for the calls that change something."""

    def __init__(self, data):
        self._numbers, self._people = count(1), count(REAL_PHOTOS + 2)
        self._photos = iter(sorted((data / "cufsf/test/photos").iterdir())[REAL_PHOTOS:])
        self._sketches = iter(sorted((data / "cufsf/test/sketches").iterdir()))

    def name(self):
        return f"new {next(self._numbers)}"

    def photo_number(self):
        return next(self._people)

    def person(self):
        return f"synthetic {next(self._people)}"

    def photo(self):
        return next(self._photos)

    def sketch(self):
        return next(self._sketches)


def calls(gallery, size, fresh, out):
    cases, somebody = fs.Cases(gallery, "Diaz"), f"synthetic {REAL_PHOTOS + 1}"
    case, sitting = cases.case(LONG_CASE), cases.sitting(size.searches + 1)
    candidate, strokes = case.shortlist()[0].id, count()

    def search_after_a_correction():
        gallery.update(somebody, {"note": fresh.name()})
        gallery.search(fresh.sketch(), where=["sex=f", "age=30..34"])

    def report(suffix):
        return lambda: cases.report(LONG_CASE, out / f"case{suffix}", overwrite=True)

    return {
        "Gallery(folder)": lambda: fs.Gallery(gallery.folder).close(),
        "len(gallery)": lambda: len(gallery),
        "Gallery.prepare": gallery.prepare,
        "Gallery.columns": gallery.columns,
        "Gallery.person": lambda: gallery.person(somebody),
        "Gallery.person_with": lambda: gallery.person_with(1),
        "Gallery.portrait": lambda: gallery.portrait(1),
        "Gallery.page": gallery.page,
        "Gallery.page, with words": lambda: gallery.page("synthetic 4"),
        "Gallery.held": gallery.held,
        "Gallery.person_numbered": lambda: gallery.person_numbered(1),
        "Gallery.history": gallery.history,
        "Gallery.history, of one person": lambda: gallery.history(somebody),
        "Gallery.search": lambda: gallery.search(fresh.sketch()),
        "Gallery.search, in the long case": lambda: gallery.search(fresh.sketch(), case=LONG_CASE),
        "Gallery.update, then a filtered search": search_after_a_correction,
        "Gallery.result": lambda: gallery.result(1),
        "Gallery.reveal": lambda: gallery.reveal(1),
        "Gallery.searches": gallery.searches,
        "Gallery.query_image": lambda: gallery.query_image(1),
        "Gallery.shortlist": lambda: gallery.shortlist(1, 11),
        "Gallery.enroll, one photo": lambda: gallery.enroll(fresh.photo(), kind="photo"),
        "Gallery.update": lambda: gallery.update(somebody, {"note": fresh.name()}),
        "Gallery.move": lambda: gallery.move(photo=fresh.photo_number(), to=fresh.name()),
        "Gallery.merge": lambda: gallery.merge(fresh.person(), into=somebody),
        "Gallery.remove, dry run": lambda: gallery.remove(somebody, dry_run=True),
        "Gallery.remove": lambda: gallery.remove(fresh.person()),
        "Cases.find": cases.find,
        "Cases.find, with words": lambda: cases.find("long"),
        "Cases.find_searches": cases.find_searches,
        "Cases.find_searches, with words": lambda: cases.find_searches("nowhere"),
        "Cases.case": lambda: cases.case(LONG_CASE),
        "Cases.entry": lambda: cases.entry(1),
        "Cases.search": lambda: cases.search(sitting.sketch),
        "Cases.sketch": lambda: cases.sketch(sitting.sketch),
        "Cases.picture, an earlier version": lambda: cases.picture(
            sitting.sketch, size.strokes - 9
        ),
        "Cases.sketch_file": lambda: cases.sketch_file(sitting.sketch),
        "Cases.begin_sitting": lambda: cases.begin_sitting(fresh.sketch()),
        "Sitting.edit": lambda: sitting.edit(STROKE + next(strokes)),
        "Sitting.undo": sitting.undo,
        "Sitting.redo": sitting.redo,
        "Sitting.show": sitting.show,
        "Case.searches": case.searches,
        "Case.sketches": case.sketches,
        "Case.shortlist": case.shortlist,
        "Case.candidates": case.candidates,
        "Case.add": lambda: case.add(candidate),
        "Case.review": lambda: case.review(candidate, "possible", fresh.name()),
        "Case.read_reviews": case.read_reviews,
        "Case.rename": lambda: cases.case_of(size.searches).rename(fresh.name()),
        "Case.file_in": lambda: cases.case_of(size.searches).file_in(fresh.name()),
        "Cases.report, one search": lambda: cases.report([1], out / "one.pdf", overwrite=True),
        "Cases.report, the long case as CSV": report(".csv"),
        "Cases.report, the long case as HTML": report(".html"),
        "Cases.report, the long case as PDF": report(".pdf"),
    }


def routes(api, size, fresh):
    """The routes that do more than one of `calls`, or that the page asks for most."""
    sitting, strokes = size.searches + 1, count()

    def send(method, route, **request):
        return api.request(method, route, **request).raise_for_status().json()

    def stroke():
        after = send("GET", f"sittings/{sitting}")["progress"]["version"]
        step = {"after": after, "left": next(strokes), "top": 749, "width": 1, "pixels": "AA=="}
        send("POST", f"sittings/{sitting}/steps", json={"action": "edit", **step})

    person = send("GET", "cases/1")["shortlist"][0]["number"]
    read = ["state", "people", "people?find=4", "people/1", "history?number=1", "searches"]
    read += ["searches/1", "cases", "cases/1", "log", "log?text=nowhere"]
    return {
        **{f"GET {route}": partial(send, "GET", route) for route in read},
        "GET searches/N, of the sitting": partial(send, "GET", f"searches/{sitting}"),
        "POST searches": lambda: send(
            "POST", "searches", files={"images": fresh.sketch().read_bytes()}
        ),
        "GET sittings/N, then POST its steps": stroke,
        "POST sittings/N/showing": lambda: send("POST", f"sittings/{sitting}/showing"),
        "POST searches/1/people/N/reviews": lambda: send(
            "POST",
            f"searches/1/people/{person}/reviews",
            json={"conclusion": "possible", "note": fresh.name()},
        ),
        "POST removals": lambda: send("POST", "removals", json={"ids": [fresh.person()]}),
    }


def commands(folder, size, fresh, out):
    somebody = f"synthetic {REAL_PHOTOS + 1}"
    with fs.Gallery(folder) as gallery:
        candidate = fs.Cases(gallery).case(LONG_CASE).shortlist()[0].id
    return {
        "show": [somebody],
        "search": [fresh.sketch()],
        "held": [],
        "history": [],
        "merge": [fresh.person(), "--into", somebody],
        "remove": [fresh.person()],
        "log": [],
        "cases": [],
        "case": [LONG_CASE],
        "review": [LONG_CASE, candidate, "possible"],
        "save-sketch": [size.searches + 1, "-o", out / "sketch.png", "--overwrite"],
        "export": [1, "-o", out / "export.pdf", "--overwrite"],
        "list": [],
        "backup": [out / "backup"],
    }


def _median(call):
    return float(np.median([seconds(call) for _ in range(REPEATS)]))


def measure(folder, data, size, out):
    """For each table, the seconds that each of its rows takes on this gallery."""
    fresh = Fresh(data)
    with fs.Gallery(folder) as gallery:
        library = {name: _median(call) for name, call in calls(gallery, size, fresh, out).items()}
    with serving(folder, out / "styles") as (api, *_):
        served = {name: _median(call) for name, call in routes(api, size, fresh).items()}
    cold = {
        name: command(name, folder, *arguments)[0]
        for name, arguments in commands(folder, size, fresh, out).items()
    }
    return {"Calls, warm": library, "Routes, warm": served, "Commands, cold": cold}


def run(data, scratch):
    measured = []
    for size in SIZES:
        home = scratch / str(size.people)
        build(home / "gallery", data, size)
        measured.append(measure(home / "gallery", data, size, home))
    small, large = measured
    sizes = [f"{size.people:,} people, {size.searches:,} searches" for size in SIZES]
    for title, times in small.items():
        rows = [
            [name, shown(taken), shown(large[title][name]), f"{large[title][name] / taken:.1f}×"]
            for name, taken in times.items()
        ]
        table(title, ["", *sizes, "Ratio"], rows)
