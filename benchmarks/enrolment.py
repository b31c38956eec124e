"""Enrolling raw files, against face_recognition's detect-and-embed, each on one core."""

import numpy as np
from PIL import Image

from benchmarks.measuring import dlib_peer, python, seconds, shown, table

_ENROL = """
import sys, time, facesketch as fs
from facesketch.execution import executor, threads
if threads.cores() == 1: executor.settle_worker()
with fs.Gallery(sys.argv[1]) as gallery:
    gallery.enroll(sys.argv[2])
    started = time.perf_counter()
    count = gallery.enroll(sys.argv[3:]).counts["enrolled"]
    print((time.perf_counter() - started) / count)
"""


def run(data, scratch):
    detect, embed = dlib_peer()
    folders = [data / f"cufsf/{split}/photos" for split in ("test", "train")]
    files = sorted(folders[0].iterdir())[:40]

    def peer(file):
        image = np.array(Image.open(file).convert("RGB"))
        return [embed(image, box) for box in detect(image)]

    theirs = seconds(list, map(peer, files)) / len(files)
    first = data / "london/test/neutral/005.jpg"
    one = float(python(_ENROL, scratch / "one", first, folders[0], FACESKETCH_THREADS="1"))
    every = float(python(_ENROL, scratch / "all", first, *folders))
    rows = [
        ["face_recognition, one core", shown(theirs), ""],
        ["facesketch, one core", shown(one), f"{theirs / one:.1f}×"],
        [
            "facesketch, all cores, with starting its workers",
            shown(every),
            f"{theirs / every:.1f}×",
        ],
    ]
    table("Enrolling a CUFSF photo", ["", "Each photo", "Faster by"], rows)
