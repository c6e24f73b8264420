import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from tests.feeds import themed
from tests.servers import Service, Stream, free_port, topictide


def test_ctrl_c_stops_both_processes_quietly_and_the_data_opens_again(tmp_path):
    service = Service(tmp_path / "data")
    with (tmp_path / "errors").open("w+") as errors:
        try:
            stream = service.start(stderr=errors).stream().load(themed(300))
            before, [worker] = stream.listing("topics"), service.children()

            os.killpg(service.process.pid, signal.SIGINT)

            assert service.process.wait(30) == 0
        finally:
            service.kill()
        assert not Path(f"/proc/{worker}").exists()
        errors.seek(0)
        assert errors.read() == ""
    with service:
        assert Stream(service.http, stream.name).listing("topics") == before


def test_a_locked_data_folder_gives_one_line(service):
    result = topictide("serve", "--data", service.data, "--port", free_port())

    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert str(service.data) in line
    assert "--data" in line


def test_a_taken_port_gives_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = topictide("serve", "--data", tmp_path, "--port", port)

    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert f"port {port}" in line
    assert "--port" in line


@pytest.mark.parametrize("option", ["--redis", "--database"])
def test_a_malformed_url_gives_one_line_without_the_url(tmp_path, option):
    result = topictide("serve", "--data", tmp_path, "--port", free_port(), option, "oops://user:secret@")

    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert "must look like" in line
    assert "secret" not in line


def test_it_starts_from_a_folder_with_its_own_app_and_models(tmp_path):
    (tmp_path / "models").mkdir()
    for name in ("app.py", "models/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    service = Service(tmp_path / "data")

    try:
        assert service.start(cwd=tmp_path).stream().load(themed(20)).get()["documents"]["modelled"] == 20
    finally:
        service.kill()


def test_help_imports_nothing_heavy():
    command = Service(Path()).command
    result = subprocess.run([command[0], "-X", "importtime", *command[1:4], "--help"], capture_output=True, text=True)

    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "sqlalchemy", "fastapi", "pydantic", "pyarrow", "httpx2"}
