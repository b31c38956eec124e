"""Kills at random moments, and a full disk. FACESKETCH_KILLS sets each job's kills."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, OLD_SKETCHES, PHOTOS, SKETCHES, bytes_under
from PIL import Image

import facesketch as fs
from facesketch.cli import main

pytestmark = pytest.mark.skipif(os.name == "nt", reason="these use POSIX signals and limits")
KILLS = int(os.environ.get("FACESKETCH_KILLS", 5))


def child(arguments, folder, most_bytes):
    import resource

    os.chdir(folder)
    sys.stdout, sys.stderr = (Path(f"../{name}").open("w") for name in ("out", "err"))  # noqa: SIM115
    if most_bytes:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    main(arguments)


class Job:
    """One command, in a process that has its imports behind it, so that a kill hits the work."""

    def __init__(self, root, *arguments):
        self.folder, self.arguments = root / "work", [*map(str, arguments)]
        self.context = multiprocessing.get_context("forkserver")
        self.context.set_forkserver_preload(["facesketch.gallery.gallery", "facesketch.cli"])

    def afresh(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()

    def run(self, kill_after=None, most_bytes=None):
        for stream in ("out", "err"):  # or an early kill would leave what the last run said
            (self.folder.parent / stream).write_text("")
        process = self.context.Process(target=child, args=(self.arguments, self.folder, most_bytes))
        process.start()
        started = time.monotonic()
        process.join(kill_after)
        process.kill()
        process.join()
        self.seconds = time.monotonic() - started
        return process.exitcode

    def said(self, stream):
        return (self.folder.parent / stream).read_text()

    def faults(self, prepare, full_at):
        """Yields after each fault, starting from `prepare`'s state each time."""
        for _ in range(2):  # the first run may have to compile
            prepare()
            assert self.run() == 0
        self.whole = bytes_under(self.folder)
        for moment in np.random.default_rng(0).uniform(0.1, 1, KILLS) * self.seconds:
            prepare()
            self.run(kill_after=moment)
            yield
        prepare()
        assert self.run(most_bytes=full_at) == 1
        assert "error:" in self.said("err") and "Traceback" not in self.said("err")
        yield


def visible(folder):
    return {path: content for path, content in bytes_under(folder).items() if path.name[0] != "."}


def test_training(tmp_path, pairs):
    job = Job(tmp_path, "train", *pairs, "-o", "s.style", "--aligned", "--classifier", "none")
    job.arguments.append("--overwrite")

    def prepare():
        job.afresh()
        (job.folder / "s.style").write_bytes(b"the old style")

    for _ in job.faults(prepare, full_at=100_000):
        assert (job.folder / "s.style").read_bytes() in (
            b"the old style",
            job.whole[job.folder / "s.style"],
        )
    assert job.run() == 0 and visible(job.folder).items() <= job.whole.items()
    assert (job.folder / "s.style").read_bytes() != b"the old style"


def test_batch_synthesis(tmp_path):
    job = Job(tmp_path, "sketch", *PHOTOS[:16], "-o", "out", "--aligned", "--skip-existing")
    for _ in job.faults(job.afresh, full_at=5000):
        assert visible(job.folder).items() <= job.whole.items()
        assert job.run() == 0 and visible(job.folder) == job.whole


def test_ctrl_c_leaves_only_whole_files_and_no_traceback(tmp_path):
    command = [*COMMAND, "sketch", *PHOTOS, "-o", tmp_path, "--size", "800", "--skip-existing"]
    # A shell's background jobs ignore Ctrl-C, and the command would inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        while process.poll() is None and not list(tmp_path.glob("*.png")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1] and process.returncode == 130
    assert 0 < len(bytes_under(tmp_path)) < 32
    assert all(np.asarray(Image.open(file)).shape == (1000, 800) for file in tmp_path.iterdir())


def test_enrolment(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for number in range(300):
        small = Image.open(PHOTOS[number % 32]).reduce(2)
        small.save(photos / f"{number}.jpg", comment=str(number))
    job = Job(tmp_path, "enroll", "g", *sorted(photos.iterdir())[:280], "--aligned", "--json")
    for _ in job.faults(job.afresh, full_at=2_000_000):
        told = {
            json.loads(line)["id"] for line in job.said("out").splitlines() if line.endswith("}")
        }
        with fs.Gallery(job.folder / "g") as gallery:
            assert told <= {person.id for person in gallery.people()} and not gallery.check()
        assert job.run() == 0
        with fs.Gallery(job.folder / "g") as gallery:
            assert len(gallery) == 280 and gallery.search(SKETCHES[0], aligned=True).searched == 280


def test_removal(tmp_path):
    with fs.Gallery(tmp_path / "kept") as gallery:
        gallery.enroll(PHOTOS[0], person="Ottoline")
        gallery.enroll(PHOTOS[1:], aligned=True)
        gallery.search(SKETCHES[0])
    job = Job(tmp_path, "remove", "g", "Ottoline")

    def prepare():
        job.afresh()
        shutil.copytree(tmp_path / "kept", job.folder / "g")

    for _ in job.faults(prepare, full_at=40_000):
        with fs.Gallery(job.folder / "g") as gallery:
            if list(gallery.people("Ottoline")):
                assert "Erased" not in job.said("err")
                gallery.remove("Ottoline")
            assert len(gallery) == 31 and not gallery.check()
            assert b"Ottoline" not in b"".join(bytes_under(job.folder).values())


@pytest.mark.parametrize("command", ["review g x A possible --note brow", "case g y --add 1"])
def test_casework(tmp_path, command):
    with fs.Gallery(tmp_path / "kept") as gallery:
        gallery.enroll(PHOTOS[0], person="A")
        gallery.shortlist(gallery.search(SKETCHES[0], case="x").number, 1)
    job = Job(tmp_path, *command.split())

    def prepare():
        job.afresh()
        shutil.copytree(tmp_path / "kept", job.folder / "g")

    for _ in job.faults(prepare, full_at=4000):
        with fs.Gallery(job.folder / "g") as gallery:
            (case,) = fs.Cases(gallery).find()
            notes = [one.note for one in fs.Cases(gallery).case(case.name).shortlist()[0].reviews]
            done = notes == ["brow"] or case.name == "y"
            assert done or (notes, case.name, job.said("out")) == ([], "x", "")


def test_migration_and_describing_again(tmp_path):
    job = Job(tmp_path, "reenroll", "g")

    def prepare():
        job.afresh()
        shutil.copytree(Path(__file__).parent / "fixtures/gallery-v1-fitted", job.folder / "g")

    for _ in job.faults(prepare, full_at=2_900_000):
        with fs.Gallery(job.folder / "g", create=False) as gallery:
            assert len(gallery) == 4 and len(gallery.searches()) == 3
            assert gallery.search(OLD_SKETCHES[2])[0].id == "008" and not gallery.check()
        assert not list(job.folder.rglob("*.partial*"))
