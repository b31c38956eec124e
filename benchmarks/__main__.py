"""Print the tables of docs/performance.md. Run nothing else meanwhile."""

import argparse
import platform
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from facesketch.execution.threads import cores

PARTS = [
    "synthesis",
    "looks",
    "interfaces",
    "scaling",
    "enrolment",
    "lookup",
    "upkeep",
    "records",
    "serving",
    "research",
    "likeness",
    "photos",
    "reading",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the research sets, as evaluate takes them")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; by default, all")
    options = parser.parse_args()
    if len(options.parts) != 1:
        print(f"{platform.machine()}, {cores()} cores, Python {platform.python_version()}")
        for part in options.parts or PARTS:  # a process each, so that peak memory is its own
            subprocess.run([sys.executable, "-m", "benchmarks", options.data, part], check=True)
        return
    with TemporaryDirectory() as scratch:
        import_module(f"benchmarks.{options.parts[0]}").run(options.data.absolute(), Path(scratch))


if __name__ == "__main__":
    main()
