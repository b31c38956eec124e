"""Time and memory as the style and the batch grow."""

import shutil
from functools import partial

import numpy as np

import facesketch as fs
from benchmarks.measuring import command, shown, table, warm
from facesketch.evaluation.datasets import Data, Pairs
from facesketch.inputs.images import write_image


def train(folder, style, *options):
    """The time and the peak memory of the whole command, as a table's cell."""
    taken, peak = command("train", folder / "photos", folder / "sketches", "-o", style, *options)
    return f"{shown(taken)}, {peak} MB"


def run(data, scratch):
    cuhk = data / "cufs/cuhk/train"
    train(cuhk, scratch / "cuhk")  # so that no run below compiles the kernels
    rows = [
        [" ".join(["train", *options]), train(cuhk, scratch / "cuhk", *options)]
        for options in ([], ["--aligned"], ["--fit-search"])
    ]
    table("Training on CUHK's 88 pairs, cold", ["Command", "Time and memory"], rows)

    sets = Data(data)
    real, photos = (
        Pairs.join([sets.all_cufs("train"), sets.all_cufs("test")]),
        sets.pairs("cuhk", "test").photos,
    )
    rows = []
    for count in (10, 88, 880):
        for kind, images in (("photos", real.photos), ("sketches", real.sketches)):
            for n, image in enumerate(np.concatenate([images, images[:, :, ::-1]])[:count]):
                write_image(scratch / f"{count}/{kind}/{n}.jpg", image)
        folder = scratch / str(count)
        trained = train(folder, folder / "s", "--aligned")
        one = folder / "photos/0.jpg"
        taken, peak = command("enroll", folder / "g", one, "--aligned", "--style", folder / "s")
        style = fs.Style.load(folder / "s")
        times = [
            warm(partial(style.sketch, method=m, aligned=True), photos[:6])
            for m in ("guided", "mwf")
        ]
        rows.append([count, trained, f"{shown(taken)}, {peak} MB", *map(shown, times)])
    table("Styles", ["Pairs", "train", "The first enroll --style", "guided", "mwf"], rows)

    rows, files = [], sorted((data / "cufsf/test/photos").iterdir())
    for count in (1, 100, 1000):
        (folder := scratch / f"batch {count}").mkdir()
        for n in range(count):
            with shutil.copy(files[n % len(files)], folder / f"{n}.jpg").open("ab") as file:
                file.write(str(n).encode())  # so that no two files are the same
        runs = (
            command("sketch", folder, "-o", scratch / "out"),
            command("enroll", scratch / f"g{count}", folder),
        )
        rows.append([count, *(f"{shown(taken)}, {peak} MB" for taken, peak in runs)])
    table("Batches of unaligned photos, cold", ["Photos", "sketch", "enroll"], rows)
