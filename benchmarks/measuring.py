import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

COMMAND = [sys.executable, "-m", "facesketch"]
# It imports nothing of the benchmarks, which would be timed with the command.
_WITH_PEAK = (
    "import atexit, facesketch.cli;"
    "peak = lambda: open('/proc/self/status').read().split('VmHWM:')[1].split()[0];"
    "atexit.register(lambda: print(peak()));"
    "facesketch.cli.main()"
)


def seconds(work, *arguments, **settings):
    started = time.perf_counter()
    work(*arguments, **settings)
    return time.perf_counter() - started


def warm(work, inputs):
    """The median time for an input, after one that is not counted."""
    return float(np.median([seconds(work, one) for one in inputs][1:]))


def shown(time_taken):
    return (
        f"{time_taken:.1f} s"
        if time_taken >= 1
        else f"{time_taken * 1000:.{int(time_taken < 0.01)}f} ms"
    )


def peak_megabytes(process="self", field="VmHWM"):
    """Linux only."""
    return (
        int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1024
    )


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if ran.returncode:
        sys.exit(ran.stderr)
    return ran.stdout.splitlines()[-1]


def command(*arguments, **environment):
    """A whole run of the command line: its seconds and its peak megabytes."""
    started = time.perf_counter()
    peak = python(_WITH_PEAK, *arguments, **environment)
    return time.perf_counter() - started, int(peak) // 1024


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


@contextmanager
def serving(gallery, styles):
    """A server on loopback: a client for its API, its process, and its printed address."""
    arguments = [*COMMAND, "serve", gallery, "--styles", styles, "--port", "0"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            address = server.stdout.readline().strip()
            base, token = address.split("?token=")
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(
                base_url=f"{base}api/", headers=headers, timeout=300, trust_env=False
            ) as api:
                yield api, server, address
        finally:
            server.terminate()


def dlib_peer():
    """face_recognition's own steps and weights: detect, and embed a box's face."""
    from importlib.util import find_spec

    import dlib

    found = find_spec("face_recognition_models") or sys.exit("install the bench extra")
    models = Path(found.origin).parent / "models"
    detector = dlib.get_frontal_face_detector()
    marks = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))
    network = dlib.face_recognition_model_v1(
        str(models / "dlib_face_recognition_resnet_model_v1.dat")
    )
    return (
        lambda image: detector(image, 1),
        lambda image, box: np.array(network.compute_face_descriptor(image, marks(image, box), 1)),
    )
