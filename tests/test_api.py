"""The HTTP API, on a real server that each module starts on loopback."""

import asyncio
import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fastapi import HTTPException
from helpers import PHOTOS, SKETCHES, bytes_under, difference, encoded, group_photo
from interfaces import api_client, finished, upload
from PIL import Image

import facesketch as fs
from facesketch.errors import Remedy, SettingsError
from facesketch.web import server
from facesketch.web.jobs import Job
from facesketch.web.store import MOST_BATCHES, Store
from facesketch.web.style_folder import StyleFolder
from facesketch.web.wording import ADVICE
from facesketch.web.workload import LEAST_PIXELS, Workload


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def api(home):
    with fs.Gallery(home / "gallery") as gallery:
        gallery.enroll(PHOTOS[:8])
    with api_client(home / "gallery", "--styles", home / "styles") as client:
        yield client


def search(api, number, **fields):
    return api.post("searches", files={"images": SKETCHES[number].read_bytes()}, data=fields)


def test_every_route_needs_the_token(api):
    paths = api.get(api.base_url.join("/openapi.json")).json()["paths"]
    assert len(paths) > 15 and all(path.startswith("/api/") for path in paths)
    for path, methods in paths.items():
        for method in methods:
            for wrong in ("", "Bearer guess"):
                assert (
                    api.request(
                        method, api.base_url.join(path), headers={"Authorization": wrong}
                    ).status_code
                    == 401
                )
    token = api.headers["Authorization"].split()[1]
    assert api.get("state", params={"token": token}, headers={"Authorization": ""}).is_success


@pytest.mark.parametrize(
    "headers", [{"Host": "other.example"}, {"Origin": "http://other.example"}, {"Origin": "null"}]
)
def test_foreign_hosts_and_origins_are_refused(api, headers):
    assert (
        api.get("state", headers=headers).status_code
        == api.get(api.base_url.join("/"), headers=headers).status_code
        == 403
    )


def test_it_draws_what_the_library_draws(api):
    reply = api.post("draw/sketch", files={"image": PHOTOS[9].read_bytes()}, data={"method": "mwf"})
    assert (
        difference(
            Image.open(io.BytesIO(reply.content)),
            fs.Style.builtin().sketch(PHOTOS[9], method="mwf"),
        )
        == 0
    )
    colours = {"skin": 8, "hair": "red", "size": 200}
    reply = api.post("draw/photo", files={"image": SKETCHES[9].read_bytes()}, data=colours)
    photo = Image.open(io.BytesIO(reply.content))
    assert difference(photo, fs.Style.builtin().photo(SKETCHES[9], **colours)) == 0
    assert "Synthetic" in photo.getexif()[0x010E]


def test_wrong_settings_are_refused(api):
    for fields in (
        {"top": 0},
        {"top": "many"},
        {"where": "nonsense"},
        {"eyes": "1,2"},
        {"hide": "x"},
        {"edit_of": 10**9},
    ):
        assert search(api, 0, **fields).status_code in (400, 404, 422)


def test_an_upload_over_the_limit_is_refused_with_or_without_a_length(api):
    start = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    for content in (start + bytes(101 * 2**20), iter([start, *[bytes(2**20)] * 101])):
        assert api.post("faces", content=content, headers=headers).status_code == 413


def test_names_in_requests_are_never_paths(api, home, style_file):
    outside = home / "outside.jpg"
    names = [str(outside), "../../outside.png"]
    batch = upload(
        api,
        photos=[(name, photo.read_bytes()) for name, photo in zip(names, PHOTOS[30:], strict=True)],
    )
    assert finished(api, api.post("enrolments", json={"batch": batch}))["result"]["counts"] == {
        "enrolled": 2
    }
    assert not [path for path in bytes_under(home) if "outside" in path.name]
    assert api.post("removals", json={"ids": names}).is_success
    reply = api.post(
        "draw/sketch", files={"image": PHOTOS[0].read_bytes()}, data={"style": str(style_file)}
    )
    assert reply.status_code == api.get(api.base_url.join("/..%2Fserver.py")).status_code == 404


def test_hidden_candidates_stay_on_the_server(api):
    hidden = search(api, 0, show=False).json()
    assert hidden["candidates"] is None and api.get("searches").json()[0]["candidates"] is None
    assert api.post(f"searches/{hidden['number']}/showing").json()["candidates"][0]["id"] == str(
        PHOTOS[0]
    )
    assert search(api, 0, edit_of=hidden["number"]).json()["after_showing"]


def test_many_clients_during_an_enrolment(api):
    batch = upload(
        api, photos=[(f"new/{photo.name}", photo.read_bytes()) for photo in PHOTOS[8:30]]
    )
    started = api.post("enrolments", json={"batch": batch})
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda n: search(api, n % 8).json(), range(64)))
    assert [reply["candidates"][0]["id"] for reply in replies] == [
        str(photo) for photo in PHOTOS[:8]
    ] * 8
    assert finished(api, started)["result"]["counts"] == {"enrolled": 22}


def test_a_cancelled_enrolment_keeps_what_it_reported(api):
    before = api.get("state").json()["people"]
    batch = upload(
        api, photos=[(f"copy {n}.jpg", PHOTOS[20].read_bytes() + bytes(n)) for n in range(250)]
    )
    started = api.post("enrolments", json={"batch": batch})
    route = f"jobs/{started.json()['job']}"
    while not ((job := api.get(route).json())["label"] == "Enrolling" and job["done"] > 1):
        time.sleep(0.01)
    api.delete(route)
    job = finished(api, started)
    assert job["state"] == "cancelled" and 0 < job["result"]["counts"]["enrolled"] < 250
    assert api.get("state").json()["people"] == before + job["result"]["counts"]["enrolled"]


def test_holding_correcting_and_erasing(api):
    def enrol(name, face, row):
        table = ("t.csv", f"file,id,booking,name\n{name},{row}".encode())
        photos = [(name, PHOTOS[face].read_bytes() + b"!"), ("in/notes.txt", b"words")]
        batch = upload(api, photos=photos, table=[table])
        return finished(api, api.post("enrolments", json={"batch": batch}))["result"]

    assert "notes.txt" in enrol("a.jpg", 30, "1,B1,Anna")["passed_over"][0]
    assert enrol("b.jpg", 31, "1,B2,Bob")["counts"] == {"held": 1}
    photo = api.get("held").json()[0]["bookings"][1]["photos"][0]["number"]
    assert (
        api.post("acceptances", json={"photo": photo, "to": "2"}).json()["details"]["name"] == "Bob"
    )
    assert api.post("moves", json={"booking": "B1", "to": "3"}).json()["id"] == "3"
    assert api.post("merges", json={"ids": ["3"], "into": "2", "reason": "why"}).is_success
    assert api.get("history", params={"person": "2"}).json()[0]["reason"] == "why"
    assert search(api, 0, where="name=zed").json()["filtered"][0]["excluded"] == 1
    assert api.post("removals", json={"bookings": ["B1"]}).json()["receipt"]["photos"] == 1
    assert api.post("removals", json={}).status_code == 400
    assert api.post("removals", json={"ids": ["2"], "photos": []}).status_code == 400
    refused = api.post("removals", json={"ids": ["nobody"], "related_photos": [photo]})
    assert refused.status_code == 404 and api.get(f"photos/{photo}").is_success
    assert api.post("removals", json={"ids": ["2"]}).json()["receipt"]["people"] == 1


def test_past_the_queues_limit_it_answers_busy_without_waiting():
    async def crowd():
        workload, release = Workload(limit=3 * LEAST_PIXELS), threading.Event()
        tasks = [asyncio.create_task(workload.run(lambda _: release.wait(30))) for _ in range(4)]
        (refused,), waiting = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        release.set()
        return refused.exception(), await asyncio.gather(*waiting), workload.waiting

    error, served, left = asyncio.run(crowd())
    assert isinstance(error, HTTPException) and error.status_code == 503
    assert (served, left) == ([True] * 3, 0)


def test_an_upload_is_named_by_its_id_until_it_is_deleted(api):
    held = api.post("uploads", files={"file": ("me.jpg", PHOTOS[9].read_bytes())}).json()["upload"]
    assert api.get(f"uploads/{held}").json()["name"] == "me.jpg"
    sent = api.post("draw/sketch", files={"image": PHOTOS[9].read_bytes()})
    assert api.post("draw/sketch", data={"upload": held}).content == sent.content
    api.delete(f"uploads/{held}")
    assert api.post("draw/sketch", data={"upload": held}).status_code == 404
    assert api.post("draw/sketch").status_code == 400
    assert api.post("uploads", files={"file": b"words"}).status_code == 422


def test_an_error_names_its_input_and_its_setting_but_no_flag(api):
    blank = ("blank.png", encoded(Image.new("L", (300, 300), 255)))
    assert api.post("draw/sketch", files={"image": blank}).json() == {
        "detail": "blank.png: no face found; place the eyes by hand",
        "error": "NoFaceError",
        "input": "blank.png",
        "setting": "eyes",
    }
    assert set(ADVICE) == set(Remedy)


def test_a_photo_enrolled_by_its_eyes_keeps_its_own_row_and_only_it_was_kept(api):
    photos = [("2019/001.png", group_photo()), ("2020/001.png", Image.open(PHOTOS[31]))]
    photos = [(name, encoded(image)) for name, image in photos]
    table = b"file,id\nC:/old/2019/001.png,first\nC:/old/2020/001.png,second"
    batch = upload(api, photos=photos, table=[("t.csv", table)])
    job = finished(api, api.post("enrolments", json={"batch": batch, "keep": True}))
    assert api.get(f"batches/{batch}").json()["files"] == {"photos": 1}
    held = job["result"]["mendable"][0]["upload"]
    eyes = api.get(f"uploads/{held}").json()["faces"][1]["eyes"]
    asked = {"upload": held, "eyes": ",".join(str(value) for eye in eyes for value in eye)}
    assert api.post(f"enrolments/{batch}/faces", json=asked).is_success
    assert api.post(f"enrolments/{batch}/faces", json=asked).status_code == 404
    assert api.get(f"jobs/{job['id']}").json()["result"]["counts"] == {"enrolled": 2}
    for person, (source, _) in zip(("first", "second"), photos, strict=True):
        found = api.get("people", params={"find": person}).json()["exact"]
        assert [photo["source"] for photo in found["photos"]] == [source]
    api.post("removals", json={"ids": ["first", "second"]}).raise_for_status()


def test_every_kind_of_stale_change_is_refused(api):
    one, other = api.get("people").json()["people"][:2]
    api.patch("people", json={"id": one["id"], "details": {"height": "171"}}).raise_for_status()
    photo, before = one["photos"][0]["number"], api.get("history").json()
    for method, route, asked in (
        ("PATCH", "people", {"id": one["id"], "details": {"height": "170"}}),
        ("POST", "merges", {"ids": [other["id"]], "into": one["id"]}),
        ("POST", "moves", {"photo": photo, "to": other["id"]}),
        ("POST", "removals", {"ids": [one["id"]]}),
    ):
        for revision in (one["revision"], None):
            stale = {**asked, "seen": {one["id"]: revision}}
            assert api.request(method, route, json=stale).status_code == 409
    assert api.get("history").json() == before


def test_swapped_folders_do_not_train(api):
    photos, sketches = ([(f.name, f.read_bytes()) for f in one[:3]] for one in (PHOTOS, SKETCHES))
    batch = upload(api, photos=sketches, sketches=photos)
    finished(api, api.post(f"pairing/{batch}"))
    job = finished(api, api.post("styles", json={"batch": batch, "name": "Swapped"}))
    assert job["state"] == "failed" and "look like sketches" in job["error"]


def test_the_store_makes_room_but_keeps_running_work_and_cancels_waiting_work_at_once():
    store, release = Store(), threading.Event()
    working, waiting, idle, used = (store.open("enrolment") for _ in range(4))
    store.start(Job("test", lambda _: release.wait(30)), working)
    store.start(Job("test", lambda _: pytest.fail("it was cancelled")), waiting)
    with pytest.raises(HTTPException, match="already"):
        store.start(Job("test", print), working)
    for _ in range(MOST_BATCHES):
        store.open("picture")
        store.open("enrolment")
        store.batch(used.id)
    assert {working, waiting, idle, used} - set(store.batches("enrolment")) == {idle}
    waiting.job.cancel()
    assert (working.job.state, waiting.job.state) == ("running", "cancelled")
    release.set()
    store.close()


def test_a_style_keeps_its_name_in_any_script_and_inside_its_folder(tmp_path, style):
    styles = StyleFolder(tmp_path)
    names = ["Zoë O'Neil_v1.2", "हिन्दी", "../CON.x~1: %41?", "😀" * 50]
    current = styles.add("first", style)
    for name in names:
        current = styles.rename(current, name)
        assert list(styles.files()) == [name] and len(list(tmp_path.iterdir())) == 1
    for refused in ("", " ", "x" * 51, "a\0", "Built-in", current):
        with pytest.raises(SettingsError):
            styles.add(refused, style)
    assert len(styles.get(current)) == len(style)
    styles.delete(current)
    assert not list(tmp_path.iterdir())


def test_the_pages_lines_are_no_longer_than_the_pythons():
    files = Path(server.__file__).with_name("static").rglob("*.*")
    lines = ((file.name, line) for file in files for line in file.read_text("utf-8").splitlines())
    assert [one for one in lines if len(one[1]) > 100] == []


def test_wrong_casework_is_refused_and_changes_nothing(api):
    sent = api.post("sittings", files={"images": SKETCHES[5].read_bytes()}, data={"case": "Pier"})
    number, dot = (
        sent.json()["number"],
        {"action": "edit", "after": 0, "width": 1, "pixels": "AA=="},
    )
    for wrong in ({"left": 600}, {"width": 2}, {"width": 0}, {"pixels": "?"}, {"after": 5}):
        assert api.post(f"sittings/{number}/steps", json=dot | wrong).is_client_error
    for method, path, body in (
        ("GET", f"sketches/{number}/versions/1", None),
        ("GET", f"sketches/{number}/versions/0?hide=nonsense", None),
        ("GET", f"searches/{number}/report.pdf?detail=nonsense", None),
        ("GET", "log?since=yesterday", None),
        ("GET", f"cases?skip={2**61}", None),
        ("GET", "cases/999", None),
        ("PUT", f"searches/{number}/case", {"name": " "}),
        ("PUT", f"searches/{number}/people/1/listed", {"listed": True}),
        ("POST", f"searches/{number}/people/999/reviews", {"conclusion": "possible"}),
    ):
        assert api.request(method, path, json=body).is_client_error, path
    entry = api.get(f"searches/{number}").json()
    assert (entry["latest"], entry["shown"], entry["people"], entry["case"]) == (
        0,
        None,
        [],
        "Pier",
    )
