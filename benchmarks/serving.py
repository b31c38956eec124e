"""The server under load, and the page's answer to a stroke, on a gallery of 100,000."""

import os
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from playwright.sync_api import sync_playwright

import facesketch as fs
from benchmarks.lookup import grow
from benchmarks.measuring import peak_megabytes, serving, shown, table

CLIENTS, SECONDS = 16, 60


def strokes(address, sketch):
    """Seconds from lifting the pen until the new ranking is on the page."""
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags
        ).new_page()
        page.goto(f"{address}#search")
        page.locator("input[type=file]").set_input_files(sketch)
        for name in ("Refine with a witness", "Show candidates"):
            page.get_by_role("button", name=name).click()
        page.wait_for_selector("dialog, [data-version]")
        if page.locator("dialog").count():  # nobody has seen this sketch's candidates before
            page.get_by_role("button", name="Show them").click()
        page.locator("[data-version]").evaluate(
            """(ranking) => {
              window.waits = [];
              let lifted;
              addEventListener("pointerup", () => { lifted = performance.now(); });
              new MutationObserver(() => waits.push(performance.now() - lifted))
                .observe(ranking, { attributeFilter: ["data-version"] });
            }"""
        )
        box = page.locator("canvas").bounding_box()
        for stroke in range(12):
            page.wait_for_timeout(400)
            page.mouse.move(box["x"] + 150, box["y"] + 250 + 4 * stroke)
            page.mouse.down()
            page.mouse.move(box["x"] + 200, box["y"] + 260, steps=4)
            page.mouse.up()
            page.locator(f"[data-version='{stroke + 1}']").wait_for()
        return np.array(page.evaluate("waits")) / 1000


def run(data, scratch):
    folder, sketches = scratch / "gallery", sorted((data / "cufsf/test/sketches").iterdir())[:40]
    with fs.Gallery(folder) as gallery:
        gallery.enroll(data / "cufsf/test/photos", kind="photo")
        grow(folder, 100_000)
        gallery.reindex()
        answers = [gallery.search(sketch, 1)[0] for sketch in sketches]
    os.sync()  # each search is logged to disk, and would wait behind what was just written
    with serving(folder, scratch / "styles") as (api, server, address):
        waits = strokes(address, sketches[0])
        batch = api.post("batches").json()["batch"]
        for copy in range(30):
            photos = (data / "cufs/xm2vts/train/photos").iterdir()
            files = [
                ("files", (f"{copy}/{p.name}", p.read_bytes() + bytes([copy]))) for p in photos
            ]
            api.post(f"batches/{batch}/photos", files=files)
        job = api.post("enrolments", json={"batch": batch}).json()["job"]
        end = time.monotonic() + SECONDS

        def client(number):
            outcomes = Counter()
            while time.monotonic() < end:
                number = (number + 1) % len(sketches)
                content = sketches[number].read_bytes()
                if number % 4:
                    reply = api.post("searches", files={"images": content})
                    right = reply.is_success and answers[number].id in [
                        c["id"] for c in reply.json()["candidates"][:1]
                    ]
                else:
                    reply = api.post("draw/photo", files={"image": content})
                    right = reply.content.startswith(b"\x89PNG")
                outcomes[
                    "right" if right else "wrong" if reply.is_success else reply.status_code
                ] += 1
            return outcomes

        with ThreadPoolExecutor(CLIENTS) as pool:
            results, memory = pool.map(client, range(CLIENTS)), []
            for _ in range(4):
                time.sleep(SECONDS / 4)
                memory.append(peak_megabytes(server.pid, "VmRSS"))
            outcomes = sum(results, Counter())
        state = api.get(f"jobs/{job}").json()
    rows = [
        [
            "From a stroke to its ranking: median, worst of 12",
            f"{shown(np.median(waits))}, {shown(waits.max())}",
        ],
        [
            f"Answers to {CLIENTS} clients in {SECONDS} s",
            ", ".join(f"{n} {k}" for k, n in outcomes.items()),
        ],
        ["The enrolment meanwhile", f"{state['done']} of {state['total']}, {state['state']}"],
        ["The server's memory, every 15 s", ", ".join(map(str, memory)) + " MB"],
    ]
    table("The server, on 100,000 photos", ["", ""], rows)
