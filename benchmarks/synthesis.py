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
from facesketch.execution.dots import HAS_SHORT_DOT
from facesketch.execution.executor import Threads
from facesketch.execution.lanes import FEATURES
from facesketch.execution.threads import cores
from facesketch.synthesis.grid import FINE, grid_for

METHODS = ("mrf", "mwf", "guided")
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}


def baselines(photos, photo):
    """The seconds of the search alone: 10×10 patches every 5 pixels, ±8, in Luv, on all cores.

    Each patch takes one call, on all the faces' windows at once. The plain form piles them up and
    asks for squared differences. The fastest form that we found lays them side by side, asks only
    for the correlation, and has each position's sum of squares ready, as the paper does.
    """
    luv = [cv2.cvtColor(one / np.float32(255), cv2.COLOR_RGB2Luv) for one in [*photos, photo]]
    faces, image = np.array(luv[:-1]), luv[-1]
    by_rows = np.ascontiguousarray(faces.swapaxes(0, 1))
    squares = [cv2.sqrBoxFilter(f, -1, (10, 10), anchor=(0, 0), normalize=False) for f in faces]
    halves = np.sum(squares, axis=3, dtype=np.float32) / 2

    def window(y, x):
        return slice(max(y - 8, 0), y + 18), slice(max(x - 8, 0), x + 18)

    def plain(y, x):
        windows = faces[:, *window(y, x)]
        count, height, width, _ = windows.shape
        patch = image[y : y + 10, x : x + 10]
        costs = cv2.matchTemplate(windows.reshape(-1, width, 3), patch, cv2.TM_SQDIFF)
        costs = np.vstack([costs, costs[:9]]).reshape(count, height, -1)[:, :-9]
        return costs.reshape(count, -1).argmin(axis=1)

    def fastest(y, x):
        rows, columns = window(y, x)
        windows, patch = by_rows[rows, :, columns], image[y : y + 10, x : x + 10]
        height, count, width, _ = windows.shape
        dots = cv2.matchTemplate(windows.reshape(height, -1, 3), patch, cv2.TM_CCORR)
        dots = np.hstack([dots, dots[:, :9]]).reshape(-1, count, width)[..., :-9].swapaxes(0, 1)
        return (halves[:, rows, columns][:, :-9, :-9] - dots).reshape(count, -1).argmin(axis=1)

    ys, xs = grid_for(FINE, 250, 200).corners.T.tolist()
    with ThreadPoolExecutor(cores()) as pool:
        return [seconds(lambda f=form: list(pool.map(f, ys, xs))) for form in (plain, fastest)]


def ours(data):
    """For each method, the seconds for one image, and for each image of a batch."""
    train, test = (Data(data).pairs("cuhk", split) for split in ("train", "test"))
    style, times = train.style(), {}
    for method in METHODS:
        draw = partial(style.sketch, method=method, aligned=True)
        single = warm(draw, test.photos[:41])
        times[method] = (
            single,
            seconds(list, Threads().map(draw, list(test.photos), "")) / len(test),
        )
    return times | {"megabytes": peak_megabytes()}


def run(data, scratch):
    def measured(**environment):
        code = "import benchmarks.synthesis as s; s.print_ours()"
        return json.loads(python(code, data, **environment))

    train, test = (Data(data).pairs("cuhk", split) for split in ("train", "test"))
    plain, fastest = np.min([baselines(train.photos, photo) for photo in test.photos[:3]], axis=0)
    runs = {"": measured(), ", on one core": measured(FACESKETCH_THREADS="1")}
    if "+avx2" in FEATURES and not HAS_SHORT_DOT:
        runs[", AVX2 only"] = measured(**AVX2, NUMBA_CACHE_DIR=str(scratch))

    def cell(taken):
        return f"{shown(taken)} ({plain / taken:.0f}×, {fastest / taken:.0f}×)"

    rows = [[m + how, *map(cell, times[m])] for how, times in runs.items() for m in METHODS]
    title = f"Synthesis from 88 pairs, against baselines of {shown(plain)} and {shown(fastest)}"
    table(title, ["Method", "One image", "Each of a batch"], rows)
    print(f"\nPeak memory, with all three methods prepared: {runs['']['megabytes']} MB.")


def print_ours():
    print(json.dumps(ours(Path(sys.argv[1]))))
