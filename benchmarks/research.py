"""The researcher's commands on the full sets."""

import zipfile
from pathlib import PurePosixPath

from benchmarks.measuring import command, shown, table
from facesketch.evaluation.download import ZIPS
from facesketch.evaluation.evaluate import PROTOCOLS


def run(data, scratch):
    for (split, kind), address in ZIPS.items():
        with zipfile.ZipFile(scratch / PurePosixPath(address).name, "w") as packed:
            for file in (data / "cuhk-as-published" / split / kind).iterdir():
                packed.write(file, file.name)
    commands = {"data, from the four zips": ["data", scratch, "-o", scratch / "data"]}
    for name in PROTOCOLS:
        commands[f"evaluate {name}"] = ["evaluate", name, "--data", data, "-o", scratch / name]
    commands["evaluate zhou, again from its cache"] = commands["evaluate zhou"]
    measured = ((name, *command(*arguments)) for name, arguments in commands.items())
    rows = [[name, shown(taken), f"{peak} MB"] for name, taken, peak in measured]
    table("Rerunning the papers", ["Command", "Time", "Memory"], rows)
