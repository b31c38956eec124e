"""Each job through each interface, on a thumbnail, an ordinary file and 50 megapixels."""

from PIL import Image

import facesketch as fs
from benchmarks.measuring import command, seconds, serving, shown, table, warm


def run(data, scratch):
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
        gallery.enroll(data / "cufsf/test/photos")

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
        routes += [f"photos/{person.photos[0].number}{end}" for end in ("", "/sketch")]
        rows = [[f"GET /api/{route}", shown(warm(api.get, [route] * 4))] for route in routes]
        rows.append(
            ["POST /api/faces, 50 MP", shown(seconds(post("faces"), files["50 MP", "photo"]))]
        )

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
        "remove": ["remove", folder, person.id],
        "reenroll, 248 photos": ["reenroll", folder],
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
