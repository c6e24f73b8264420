"""Private servers for tests: Redis, PostgreSQL and the product itself, each on loopback with a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx2 as httpx
import psycopg
import pytest
import redis

COMMAND = [sys.executable, "-P", "-m", "app.cli.main"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=30, ignoring=()):
    """The first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if result := condition():
                return result
        time.sleep(0.02)
    raise AssertionError(f"Still not so after {seconds} s: {condition}")


def require(program, *folders):
    """A program's path. Without it the test is skipped, or in CI fails."""
    found = shutil.which(program, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return found


def clean_environment():
    return {name: value for name, value in os.environ.items() if not name.startswith("TOPICTIDE_")}


def topictide(*arguments, **options):
    """Run a command to its end."""
    options = {"env": clean_environment(), "text": True, **options}
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=120, **options)


class Process:
    """A command in a process group of its own, which can be killed and started again."""

    process = None

    def spawn(self, command, **options):
        self.process = subprocess.Popen(command, start_new_session=True, stdout=subprocess.DEVNULL, **options)

    def children(self):
        """Their process ids. Linux only."""
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(child) for listed in lists for child in listed.read_text().split()]

    def kill(self):
        if self.process and self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class RedisServer(Process):
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        options = f"--port {self.port} --bind 127.0.0.1 --appendonly yes --appendfsync always"
        self.spawn([require("redis-server"), *options.split(), "--save", "", "--dir", self.folder])
        wait_until(self.client.ping, ignoring=[redis.RedisError])
        return self


class PostgresServer(Process):
    def __init__(self):
        self._programs = Path(require("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin")))).resolve().parent
        self._as = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="topictide-postgres-")), free_port()
        if self._as:
            shutil.chown(self.folder, "postgres")
        command = [self._programs / "initdb", "-D", self.folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run([*command, "--no-locale"], check=True, capture_output=True, cwd="/", **self._as)

    def start(self):
        options = ["-D", self.folder, "-p", str(self.port), "-h", "127.0.0.1", "-k", ""]

        def answers():
            if self.process is None or self.process.poll() is not None:  # it gives up while old backends linger
                self.spawn([self._programs / "postgres", *options], stderr=subprocess.DEVNULL, cwd="/", **self._as)
            return self._run("SELECT 1")

        wait_until(answers, ignoring=[psycopg.OperationalError])
        return self

    def kill(self):
        """The backends too, which have process groups of their own."""
        backends = self.children()
        super().kill()
        for backend in backends:
            with suppress(ProcessLookupError):
                os.kill(backend, signal.SIGKILL)

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self._run(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def remove(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _run(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            return connection.execute(statement)


class Stream:
    """One stream of a running service. Methods raise on an error status, except `request`."""

    def __init__(self, http, name=None):
        self.http, self.name = http, name or f"s{uuid.uuid4().hex[:12]}"
        self.path = f"/v1/streams/{self.name}"

    def request(self, method, route="", **options):
        return self.http.request(method, self.path + route, **options)

    def call(self, method, route="", **options):
        reply = self.request(method, route, **options)
        assert reply.is_success, f"{method} {route}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def get(self, route="", **params):
        return self.call("GET", route, params=params)

    def post(self, route, body=None, **params):
        return self.call("POST", route, json=body, params=params)

    def put(self, **settings):
        self.call("PUT", json=settings)
        return self

    def load(self, documents, size=2000):
        for first in range(0, len(documents), size):
            self.post("/documents", documents[first : first + size])
        self.post("/flush")
        return self

    def listing(self, name, **params):
        page = self.get(f"/{name}", limit=1000, **params)
        items = page[name]
        while page.get("next"):
            page = self.get(f"/{name}", limit=1000, cursor=page["next"], **params)
            items += page[name]
        return items


class Service(Process):
    """`topictide serve`, or another role that listens."""

    def __init__(self, data, *options, role="serve"):
        self.data, port = data, free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.command = [*COMMAND, role, "--port", str(port), "--data", str(data), *options]
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def start(self, **options):
        self.spawn(self.command, env=clean_environment(), **options)

        def healthy():
            assert self.process.poll() is None, "the service exited"
            return self.http.get("/health").is_success

        wait_until(healthy, 300, ignoring=[httpx.TransportError])
        return self

    def stream(self, **settings):
        return Stream(self.http).put(**settings)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()
        self.http.close()
