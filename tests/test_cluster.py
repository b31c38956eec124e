"""A real Dask scheduler and workers on loopback."""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import dask
import psutil
import pytest
from distributed import LocalCluster
from helpers import COMMAND, PHOTOS, SKETCHES, bytes_under

import facesketch as fs
from facesketch.errors import ClusterError
from facesketch.execution.progress import watching


@pytest.fixture(scope="module")
def cluster():
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.CRITICAL,
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as running:
        yield running


def answers(gallery):
    return [[(one.id, one.score) for one in gallery.search(sketch, 32)] for sketch in SKETCHES[:3]]


@pytest.fixture(scope="module")
def local_answers(tmp_path_factory):
    with fs.Gallery(tmp_path_factory.mktemp("local")) as gallery:
        gallery.enroll(PHOTOS)
        return answers(gallery)


@pytest.mark.parametrize(("job", "files"), [("sketch", PHOTOS[:5]), ("photo", SKETCHES[:5])])
def test_drawing_equals_a_local_run(cli, cluster, style_file, job, files):
    Path("bad.jpg").write_text("words")
    arguments = job, *files, "bad.jpg", "--style", style_file
    here, there = (
        cli(*arguments, "-o", "a"),
        cli(*arguments, "-o", "b", "--cluster", cluster.scheduler_address),
    )
    assert here.status == there.status == 1 and "bad.jpg: not an image" in there.err
    assert sorted(bytes_under(Path("a")).values()) == sorted(bytes_under(Path("b")).values())
    assert len(bytes_under(Path("b"))) == 5


def test_evaluation_equals_a_local_run(cluster, tiny, tmp_path):
    executors = None, fs.Cluster(cluster.scheduler_address)
    here, there = (
        fs.evaluate("zhou", tiny, tmp_path / str(n), executor=e) for n, e in enumerate(executors)
    )
    assert here.rows() == there.rows()


def test_enrolment_survives_a_killed_worker(cluster, gallery, local_answers):
    victim = psutil.Process(next(iter(cluster.workers.values())).pid)

    def kill_midway(label, done, total):
        if (label, done) == ("Enrolling", 6):
            victim.kill()

    with watching(kill_midway):
        summary = gallery.enroll(PHOTOS, executor=fs.Cluster(cluster.scheduler_address))
    assert summary.counts == {"enrolled": 32} and not victim.is_running()
    assert answers(gallery) == local_answers


def test_a_worker_that_died_just_before_ends_no_batch(cluster):
    cluster.wait_for_workers(2)
    psutil.Process(list(cluster.workers.values())[-1].pid).kill()
    assert list(fs.Cluster(cluster.scheduler_address).map(abs, [-1, -2], "")) == [1, 2]


def test_an_input_that_kills_its_workers_ends_no_batch():
    def work(name):
        return os._exit(1) if name == "fatal.jpg" else name.upper()

    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.CRITICAL,
    }
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=1, **settings) as own,
    ):
        done = dict(fs.Cluster(own.scheduler_address).attempt(work, ["fatal.jpg", "a", "b"], ""))
    assert (done["a"], done["b"]) == ("A", "B")
    assert str(done["fatal.jpg"]).startswith("fatal.jpg: each worker that took it died")


@pytest.mark.skipif(not shutil.which("openssl"), reason="the certificate is made by openssl")
def test_the_manuals_tls_settings_work_and_keep_others_out(tmp_path):
    def run(*arguments, environment=None):
        return subprocess.run(arguments, cwd=tmp_path, env=environment, capture_output=True)

    making = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout me.key -out me.pem"
    run("openssl", *making.split()).check_returncode()
    shutil.copy(tmp_path / "me.pem", tmp_path / "ca.pem")
    manual = (Path(__file__).parent.parent / "docs/cluster.md").read_text("utf-8")
    secured = os.environ | dict(re.findall(r"(DASK_\w+)=(\S+)", manual))
    common = "--protocol tls --host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 "
    common += "--scheduler-file place.json"
    with ExitStack() as stack:
        for role in ("scheduler --port 0", "worker --no-nanny --nthreads 1"):
            command = [sys.executable, "-m", "dask", *role.split(), *common.split()]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=secured))
            stack.callback(process.kill)
        place, deadline = tmp_path / "place.json", time.monotonic() + 60
        while not (place.exists() and place.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.1)
        address = json.loads(place.read_bytes())["address"]
        enroll = *COMMAND, "enroll", "g", *PHOTOS[:2], "--cluster", address
        assert address.startswith("tls://127.0.0.1:")
        assert b"no Dask scheduler answers" in run(*enroll).stderr
        assert b"2 enrolled" in run(*enroll, environment=secured).stderr


def test_a_wrong_address_is_explained(gallery):
    with pytest.raises(ClusterError, match="no Dask scheduler"):
        gallery.enroll(PHOTOS[:2], executor=fs.Cluster("nonsense://127.0.0.1"))
