"""A portrait in each look, for the screen and for paper, from photos that nothing was tuned to."""

from functools import partial

import facesketch as fs
from benchmarks.measuring import shown, table, warm
from facesketch.portrait.looks import LOOKS


def run(data, _):
    style = fs.Style.builtin()
    photos = sorted((data / "cuhk-uncropped/photos").iterdir())[::8]

    def written(photo, suffix, **settings):
        return style.sheet(photo, paper="A4", **settings).encode(suffix)

    rows = []
    for name, look in LOOKS.items():
        jobs = [
            partial(style.sketch, look=name),
            partial(style.sketch, look=name, paper="A4"),
            *(partial(written, suffix=suffix, look=name) for suffix in (".png", ".pdf")),
        ]
        jobs += [partial(written, suffix=".svg", look=name)] * look.strokes
        times = [
            shown(warm(job, photos[: 4 if number else None])) for number, job in enumerate(jobs)
        ]
        rows.append([name, *times, ""][:6])
    header = ["Look", "800×1000", "A4", "A4 as PNG", "A4 as PDF", "A4 as SVG"]
    table("A portrait from a 1024×768 JPEG, warm", header, rows)
