"""Whole synthesis against the paper's own speed-up, which OpenCV's matchTemplate is."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import peak_megabytes, python, seconds, shown, table, warm
from facesketch.evaluation.datasets import Data
from facesketch.execution.executor import Threads
from facesketch.execution.kernels import kernel
from facesketch.execution.lanes import LANES, RUN, aligned_zeros, dot4, lane_sum, load, splat
from facesketch.execution.threads import cores, each
from facesketch.synthesis.grid import FINE, grid_for
from facesketch.synthesis.stack import Stack, encode

METHODS = ("mrf", "mwf", "guided")
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}


def baseline(photos, photo):
    """The search alone: 10×10 patches every 5 pixels, ±8, in Luv, on all cores."""
    *faces, image = (
        cv2.cvtColor(one / np.float32(255), cv2.COLOR_RGB2Luv) for one in [*photos, photo]
    )
    corners = grid_for(FINE, 250, 200).corners.tolist()

    def search(face):
        for y, x in corners:
            window = face[max(y - 8, 0) : y + 18, max(x - 8, 0) : x + 18]
            cv2.minMaxLoc(cv2.matchTemplate(window, image[y : y + 10, x : x + 10], cv2.TM_SQDIFF))

    with ThreadPoolExecutor(cores()) as pool:
        return seconds(lambda: list(pool.map(search, faces)))


@kernel
def _multiply_adds(words, rounds):
    a = b = c = d = e = f = g = h = i = splat(0)
    u = load(words, 0)
    for turn in range(rounds):
        s = load(words, (turn & 7) * LANES)
        a, b, c = dot4(a, u, s), dot4(b, s, u), dot4(c, s, s)
        d, e, f = dot4(d, u, s ^ u), dot4(e, s ^ u, u), dot4(f, s, s ^ u)
        g, h, i = dot4(g, s ^ u, s), dot4(h, s ^ u, s ^ u), dot4(i, u, u)
    return lane_sum(a + b + c + d + e + f + g + h + i)


def peak():
    """Byte multiply-adds a second on all cores, with nothing to wait for."""
    words, rounds = aligned_zeros(8 * LANES) + 3, 20_000_000
    _multiply_adds(words, 1)
    taken = seconds(each, lambda _: _multiply_adds(words, rounds), range(cores()))
    return cores() * rounds * RUN * 4 * LANES / taken


def ours(data):
    train, test = (Data(data).pairs("cuhk", split) for split in ("train", "test"))
    style, times = train.style(), {}
    for method in METHODS:
        draw = partial(style.sketch, method=method, aligned=True)
        single = warm(draw, test.photos[:21])
        times[method] = single, seconds(list, Threads().map(draw, list(test.photos[:60]), "")) / 60
    index = style.directions["sketch"].problem(style.photos[0])[1].index
    times["search"] = warm(
        lambda photo: index.search(Stack([encode(photo)]), (FINE,), 10), test.photos[:21]
    )
    return times | {"megabytes": peak_megabytes()}


def run(data, scratch):
    def measured(**environment):
        code = "import benchmarks.synthesis as s; s.print_ours()"
        return json.loads(python(code, data, **environment))

    train, test = (Data(data).pairs("cuhk", split) for split in ("train", "test"))
    base = min(baseline(train.photos, photo) for photo in test.photos[:2])
    times, alone, older = (
        measured(),
        measured(FACESKETCH_THREADS="1"),
        measured(**AVX2, NUMBA_CACHE_DIR=str(scratch)),
    )

    def cell(taken):
        return f"{shown(taken)} ({base / taken:.0f}×)"

    rows = [
        [m, *map(cell, times[m]), f"{alone[m][1] / times[m][1]:.2f}×", *map(cell, older[m])]
        for m in METHODS
    ]
    header = [
        "Method",
        "One image",
        "Each of a batch",
        "Batch, against one core",
        "AVX2: one",
        "AVX2: batch",
    ]
    table(f"Synthesis from 88 pairs, against a baseline of {shown(base)}", header, rows)
    useful, most = 250 * 200 * 3 * 17 * 17 * len(train) / times["search"], peak()
    print(f"\nPeak memory, with all three methods prepared: {times['megabytes']} MB.")
    print(
        f"The search does {useful / 1e9:.0f} billion useful multiply-adds a second, "
        f"{useful / most:.0%} of the measured peak of {most / 1e9:.0f} billion."
    )


def print_ours():
    print(json.dumps(ours(Path(sys.argv[1]))))
