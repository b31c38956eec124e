"""The library, the command line and the HTTP API behind one set of calls.

A call that is refused raises `Refused`. What the user was told besides is left in `told`.
"""

import io
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from helpers import serving
from PIL import Image

import facesketch as fs


class Refused(Exception):
    pass


def client_for(address):
    """A client of the server that printed this address."""
    base, token = address.split("?token=")
    assert base.startswith("http://127.0.0.1:")
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"{base}api/", headers=headers, timeout=120, trust_env=False)


@contextmanager
def api_client(*arguments):
    with serving(*arguments) as address, client_for(address) as client:
        yield client


def upload(api, **roles):
    batch = api.post("batches").json()["batch"]
    for role, files in roles.items():
        api.post(
            f"batches/{batch}/{role}", files=[("files", file) for file in files]
        ).raise_for_status()
    return batch


def finished(api, started):
    while (job := api.get(f"jobs/{started.json()['job']}").json())["state"] == "running":
        time.sleep(0.05)
    return job


class Library:
    def __init__(self, gallery, styles, caplog):
        self.gallery, self.styles, self.caplog = gallery, styles, caplog

    @contextmanager
    def _calling(self):
        self.caplog.clear()
        try:
            yield
        except fs.FacesketchError as error:
            raise Refused(error) from error
        self.told = self.caplog.text

    def draw(self, to, file, style=None, eyes=None, **settings):
        with self._calling():
            chosen = fs.Style.load(self.styles / f"{style}.style") if style else fs.Style.builtin()
            written, eyes = io.BytesIO(), eyes and eyes.split(",")
            getattr(chosen, to)(file, eyes=eyes, **settings).save(written, "PNG")
        return Image.open(written)

    def search(self, file, **settings):
        with self._calling(), fs.Gallery(self.gallery) as gallery:
            return gallery.search(file, **settings)[0].id

    def enroll(self, folder, table=None):
        with self._calling(), fs.Gallery(self.gallery) as gallery:
            summary = gallery.enroll(folder, metadata=table)
        self.told = "\n".join(summary.notes + summary.failures)
        self.passed_over = [str(one) for one in summary.passed_over]

    def train(self, photos, sketches, table=None):
        with self._calling():
            return fs.Style.train(photos, sketches, pairs=table, classifier=None).names


class CommandLine:
    def __init__(self, gallery, styles, cli):
        self.gallery, self.styles, self.cli = gallery, styles, cli

    def _run(self, *arguments, finishing=None, **options):
        """With `finishing`, a run that says so counts as done, though some inputs failed."""
        flags = [part for k, v in options.items() if v is not None for part in (f"--{k}", v)]
        ran = self.cli(*arguments, *flags)
        self.told = ran.err

        if ran.status and not (finishing and finishing in ran.err):
            raise Refused(ran.err)
        return ran

    def draw(self, to, file, style=None, **settings):
        style = style and self.styles / f"{style}.style"
        self._run(to, file, "--overwrite", out="drawn.png", style=style, **settings)
        return Image.open(io.BytesIO(Path("drawn.png").read_bytes()))

    def search(self, file, **settings):
        (found,) = self._run("search", self.gallery, file, "--json", **settings).json
        return found["candidates"][0]["id"]

    def enroll(self, folder, table=None):
        self._run("enroll", self.gallery, folder, metadata=table, finishing=" enrolled")
        again = "enroll", self.gallery, folder, "--dry-run", "--list-passed-over"
        self._again = lambda: self.cli(*again).err.splitlines()

    @property
    def passed_over(self):
        return [line for line in self._again() if ": passed over" in line]

    def train(self, photos, sketches, table=None):
        options = {"out": "new.style", "pairs": table, "classifier": "none"}
        self._run("train", photos, sketches, "--overwrite", finishing="Wrote", **options)
        return fs.Style.load("new.style").names


def _files(folder):
    """As a browser sends a folder: all of it, under names that start with the folder's own."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(path.relative_to(folder.parent).as_posix(), path.read_bytes()) for path in paths]


class Web:
    def __init__(self, gallery, api):
        self.gallery, self.api = gallery, api

    def _post(self, route, field, file, settings):
        reply = self.api.post(route, files={field: (file.name, file.read_bytes())}, data=settings)
        if reply.is_client_error:
            raise Refused(reply.json()["detail"])
        self.told = reply.raise_for_status().headers.get("X-Several-Faces", "")
        return reply

    def _upload(self, table, **folders):
        roles = {role: _files(folder) for role, folder in folders.items()}
        tables = {"table": [(table.name, table.read_bytes())]} if table else {}
        return upload(self.api, **roles, **tables)

    def _job(self, route, **asked):
        job = finished(self.api, self.api.post(route, json=asked))
        if job["state"] != "done":
            raise Refused(job["error"])
        return job["result"]

    def draw(self, to, file, **settings):
        return Image.open(io.BytesIO(self._post(f"draw/{to}", "image", file, settings).content))

    def search(self, file, **settings):
        return self._post("searches", "images", file, settings).json()["candidates"][0]["id"]

    def enroll(self, folder, table=None):
        summary = self._job("enrolments", batch=self._upload(table, photos=folder))
        self.told = "\n".join(summary["notes"] + summary["failures"])
        self.passed_over = summary["passed_over"]

    def train(self, photos, sketches, table=None):
        batch = self._upload(table, photos=photos, sketches=sketches)
        pairing = self._job(f"pairing/{batch}")
        problems = [text for pair in pairing["pairs"] for text in pair["problems"]]
        self.told = "\n".join(pairing["problems"] + problems)
        usable = [pair for pair in pairing["pairs"] if not pair["problems"]]
        self._job("styles", batch=batch, name=batch, pairs=usable)
        return [Path(pair["photo"]).stem for pair in usable]
