"""Each job through each interface, on a thumbnail, an ordinary file and 50 megapixels."""

import logging
import sys
import time

from PIL import Image

import facesketch as fs
from benchmarks.measuring import command, seconds, serving, shown, table, warm


def _writes(api, data):
    """Each route that changes something, with a job's time running to its end."""

    def upload(**folders):
        batch = api.post("batches").json()["batch"]
        for role, folder in folders.items():
            files = [("files", (file.name, file.read_bytes())) for file in folder.iterdir()]
            api.post(f"batches/{batch}/{role}", files=files).raise_for_status()
        return batch

    def job(route, **asked):
        key = api.post(route, json=asked).raise_for_status().json()["job"]
        while (now := api.get(f"jobs/{key}").json())["state"] == "running":
            time.sleep(0.02)
        return now["result"] or sys.exit(now["error"])

    def once(method, route, **asked):
        return seconds(lambda: api.request(method, route, json=asked or None).raise_for_status())

    photos, raw = data / "london/test/neutral", data / "cuhk-uncropped"
    yield "POST /api/batches, with 24 photos", seconds(upload, photos=photos)
    yield "POST /api/enrolments, of those", seconds(job, "enrolments", batch=upload(photos=photos))
    yield "POST /api/searches/1/showing", once("POST", "searches/1/showing")
    yield "PUT /api/searches/1/shortlist/1", once("PUT", "searches/1/shortlist/1")
    yield "PATCH /api/people", once("PATCH", "people", id="005.jpg", details={"note": "x"})
    yield "POST /api/removals", once("POST", "removals", ids=["005.jpg"])
    batch, started = upload(photos=raw / "photos", sketches=raw / "sketches"), time.perf_counter()
    pairs = job(f"pairing/{batch}")["pairs"]
    yield "POST /api/pairing, 88 unaligned pairs", time.perf_counter() - started
    yield "POST /api/pairing, one pair again", once("POST", f"pairing/{batch}/pair", **pairs[0])
    yield (
        "POST /api/styles, 20 of those",
        seconds(job, "styles", batch=batch, name="a", pairs=pairs[:20]),
    )


def run(data, scratch):
    logging.getLogger("facesketch").setLevel(logging.ERROR)
    sources = {
        "photo": data / "london/test/smiling/008.jpg",
        "sketch": data / "cufsf/test/sketches/00003.jpg",
    }
    files = {}
    for kind, source in sources.items():
        image = Image.open(source)
        for size, pixels in (
            ("thumbnail", 160**2),
            ("ordinary", image.width * image.height),
            ("50 MP", 50e6),
        ):
            scale = (pixels / image.width / image.height) ** 0.5
            files[size, kind] = scratch / f"{size}-{kind}.jpg"
            image.resize((round(image.width * scale), round(image.height * scale))).save(
                files[size, kind]
            )

    style, folder, out = fs.Style.builtin(), scratch / "gallery", scratch / "out"
    with fs.Gallery(folder) as gallery, serving(folder, scratch / "styles") as (api, *_):
        gallery.enroll(data / "cufsf/test/photos", kind="photo")

        def post(path, field="image", **fields):
            return lambda file: api.post(
                path, files={field: file.read_bytes()}, data=fields
            ).raise_for_status()

        jobs = {
            "sketch": ("photo", style.sketch, post("draw/sketch"), ["sketch", "-o", out]),
            "sketch, print size": (
                "photo",
                lambda file: style.sketch(file, size="print"),
                post("draw/sketch", size="print"),
                ["sketch", "--size", "print", "-o", out],
            ),
            "photo": ("sketch", style.photo, post("draw/photo"), ["photo", "-o", out]),
            "align": ("photo", fs.align, post("frame"), ["align", "-o", out]),
            "enroll": (
                "photo",
                lambda file: gallery.enroll(file, face=1),
                None,
                ["enroll", "--face", "1", folder],
            ),
            "search": ("sketch", gallery.search, post("searches", "images"), ["search", folder]),
        }
        rows = []
        for job, (kind, library, http, arguments) in jobs.items():
            for size in ("thumbnail", "ordinary", "50 MP"):
                file = files[size, kind]
                times = [shown(warm(call, [file] * 4)) if call else "" for call in (library, http)]
                taken, peak = command(*arguments, file)
                rows.append([job, size, *times, f"{shown(taken)}, {peak} MB"])
        table("One image", ["Job", "Input", "Library, warm", "HTTP, warm", "Command, cold"], rows)

        person = gallery.page()[0]
        routes = ["state", "people", "people?find=123", "searches", "searches/1/report.html"]
        routes += ["held", "history"]
        routes += [f"photos/{person.photos[0].number}{end}" for end in ("", "/sketch")]
        rows = [[f"GET /api/{route}", shown(warm(api.get, [route] * 4))] for route in routes]
        rows.append(
            ["POST /api/faces, 50 MP", shown(seconds(post("faces"), files["50 MP", "photo"]))]
        )

        rows += [[name, shown(taken)] for name, taken in _writes(api, data)]

    photo, sketch, raw = (
        files["ordinary", "photo"],
        files["ordinary", "sketch"],
        data / "cuhk-uncropped",
    )
    commands = {
        "--help": ["--help"],
        "demo": ["demo", "-o", out],
        "list": ["list", folder],
        "log": ["log", folder],
        "update": ["update", folder, person.id, "note=x"],
        "export": ["export", folder, 1, "-o", out / "report.html"],
        "history": ["history", folder],
        "backup": ["backup", folder, scratch / "backup"],
        "check": ["check", folder],
        "remove": ["remove", folder, person.id],
        "reenroll, 271 photos": ["reenroll", folder],
        "compare": ["compare", sketch, sketch],
        "train, 88 unaligned pairs": ["train", raw / "photos", raw / "sketches", "-o", out / "s"],
        "sketch --style --method mwf": [
            "sketch",
            photo,
            "-o",
            out,
            "--style",
            out / "s",
            "--method",
            "mwf",
        ],
        "fit-matcher, 88 pairs": ["fit-matcher", raw / "photos", raw / "sketches", "-o", out / "m"],
    }
    rows += [[name, shown(command(*arguments)[0])] for name, arguments in commands.items()]
    for method in ("guided", "mwf"):
        first = command(
            "sketch", photo, "-o", out, "--method", method, NUMBA_CACHE_DIR=str(scratch / method)
        )
        rows.append([f"sketch --method {method}, the very first run", shown(first[0])])
    table("Other routes, warm, and other commands, cold", ["Call", "Time"], rows)
