"""The manual's examples run, its links lead somewhere, and it leaves out no setting, command or route."""

import csv
import json
import os
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path

import pytest
from typer.main import get_command

from app.cli.main import commands
from models.settings import Settings
from store.storage import Location, Storage
from tests.feeds import themed
from tests.receiver import Receiver
from tests.servers import Service, Stream, clean_environment, require, topictide

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
# These start servers or take minutes. Other tests run them.
NOT_RUN = re.compile(r"(scripts/|docker |printf |uv |python -m benchmarks|topictide serve)")


def examples(page):
    """A page's shell commands, and its Python programs that stand alone, as shell commands."""
    for language, code in re.findall(r"^```(sh|console|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        if language == "console":
            yield from re.findall(r"^\$ (.*)", code, re.MULTILINE)
        elif language == "sh":
            yield from (command for command in re.split(r"\n(?=\S)", code) if not NOT_RUN.match(command))
        elif "urlopen" in code:
            yield f"python -c {shlex.quote(code)}"


def write_samples(folder):
    seeds = cycle(["statistical translation", "semantics", "speech"])
    with (folder / "tickets.csv").open("w", newline="") as file:
        rows = [
            (each["id"], each["timestamp"], each["text"], "email")
            for each in themed(300, start=datetime(2024, 3, 1, tzinfo=UTC))
        ]
        csv.writer(file).writerows([("Ticket ID", "Created At", "Subject", "Channel"), *rows])
    papers = [
        {
            "text": f"{each['text']} {next(seeds)}",
            "year": 1978 + number // 20,
            "source": ("acl", "coling")[number % 2],
        }
        for number, each in enumerate(themed(580))
    ]
    (folder / "papers.jsonl").write_text("\n".join(map(json.dumps, papers)))


@pytest.fixture(scope="module")
def readers_service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("manual"), "--allow-webhook-host", "127.0.0.1") as service:
        for name in ("support", "tickets", "news"):
            stream = Stream(service.http, name).load(
                [each | {"metadata": {"Channel": "web"}} for each in themed(300, prefix="old")]
            )
            while stream.post("/topics", {"words": ["zebra"]})["id"] < 31:  # the examples name topics up to this one
                pass
        yield service


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_a_pages_examples_run(page, readers_service, tmp_path):
    require("curl")
    write_samples(tmp_path)
    environment = clean_environment() | {
        "TOPICTIDE_URL": readers_service.url,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "no_proxy": "*",
    }
    script = "\n".join(['curl() { command curl -sS --fail-with-body "$@"; }', *examples(page)])
    script = re.sub(r"(http://)?(localhost|127\.0\.0\.1):8000", readers_service.url, script)
    if "keys revoke" in script:
        Storage.open(Location(tmp_path / "topictide-data")).close()
        made = topictide("keys", "create", "--scope", "read", cwd=tmp_path)
        listed = topictide("keys", "list", cwd=tmp_path)
        assert made.returncode == 0
        script = re.sub(r"(?<=keys revoke )\w+", re.findall(r"\b[0-9a-f]{8}\b", listed.stdout)[0], script)

    with Receiver() as receiver:
        if "/webhooks" in script:
            hook = Stream(readers_service.http, "tickets").post("/webhooks", {"url": receiver.url})
            script = re.sub(r"\bwh_\w+", hook["id"], re.sub(r"https://example\.com[\w/]*", receiver.url, script))
        assert all(url.startswith("http://127.0.0.1:") for url in re.findall(r"https?://\S+", script))
        result = subprocess.run(["bash", "-exc", script], cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout[-1000:] + result.stderr[-2000:]


def test_every_setting_is_documented():
    documented = re.findall(
        r"^\| `(\w+)`", (ROOT / "docs/streams.md").read_text().partition("## Settings")[2], re.MULTILINE
    )

    assert set(documented) == set(Settings.model_fields)


def test_every_command_and_every_option_of_the_service_is_documented():
    known = get_command(commands).commands
    options = [
        option for option in known["serve"].params if option.opts[0] not in MANUAL and option.envvar not in MANUAL
    ]

    assert [name for name in known if f"topictide {name}" not in MANUAL] == []
    assert [option.name for option in options] == []


def test_every_route_is_documented(readers_service):
    paths = readers_service.http.get("/openapi.json").json()["paths"]
    ends = {re.sub(r"/{\w+}$", "", path).rpartition("/")[2] for path in paths}

    assert [end for end in ends if f"/{end}" not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())

    assert [target for target in targets if not (page.parent / target).exists()] == []
