"""Removing a person from a small database, and from one full of bulky pictures."""

import os

import facesketch as fs
from benchmarks.lookup import grow
from benchmarks.measuring import shown, table, warm

PEOPLE = 20_000
PICTURE_BYTES = 1, 50_000


def _removal(data, folder, picture_bytes):
    with fs.Gallery(folder) as gallery:
        gallery.enroll(data / "cufsf/test/photos", kind="photo")
        grow(folder, PEOPLE, b"-" * picture_bytes)
        gallery.reindex()
        os.sync()
        taken = warm(gallery.remove, [f"synthetic {number}" for number in range(500, 506)])
    return (folder / "gallery.sqlite").stat().st_size, taken


def run(data, scratch):
    found = [_removal(data, scratch / str(size), size) for size in PICTURE_BYTES]
    rows = [
        [f"{size / 1e6:,.0f} MB", shown(taken), f"{taken / found[0][1]:.1f}×"]
        for size, taken in found
    ]
    table(f"Removing one of {PEOPLE:,} people", ["Database", "Time", "Ratio"], rows)
