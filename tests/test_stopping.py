"""However a server ends, it leaves no face in the temporary folder, and no process."""

import os
import signal
import subprocess

import httpx
import psutil
import pytest
from helpers import COMMAND, PHOTOS, bytes_under
from interfaces import upload

from facesketch.web.scratch import private_temporary_folder


@pytest.mark.skipif(os.name == "nt", reason="these are POSIX signals")
@pytest.mark.parametrize("ending", ["SIGHUP", "SIGKILL"])
def test_a_closed_terminal_or_a_kill_leaves_no_upload(tmp_path, monkeypatch, ending):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    with subprocess.Popen(
        [*COMMAND, "serve", tmp_path / "gallery", "--port", "0"],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # even under nohup
    ) as server:
        try:
            base, token = server.stdout.readline().strip().split("?token=")
            with httpx.Client(
                base_url=f"{base}api/", params={"token": token}, trust_env=False
            ) as api:
                upload(api, photos=[("a.jpg", PHOTOS[0].read_bytes())])
            with private_temporary_folder():
                assert len(list(temporary.iterdir())) == 2  # a running server's folder is kept
            assert psutil.Process(server.pid).children() == []
        finally:
            server.send_signal(getattr(signal, ending))
    assert not any(b"JFIF" in content for content in bytes_under(temporary).values())
    assert len(list(temporary.iterdir())) == (ending == "SIGKILL")
    with private_temporary_folder():
        pass
    assert list(temporary.iterdir()) == []
