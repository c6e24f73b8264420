"""The compose file's commands, variables and health checks, run as plain processes."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx2 as httpx
import yaml

from tests.feeds import themed
from tests.servers import COMMAND, Process, Stream, clean_environment, free_port, require, topictide, wait_until

ROOT = Path(__file__).parents[2]
PASSWORDS = {"REDIS_PASSWORD": "for-redis", "POSTGRES_PASSWORD": "for-postgres"}


def services(replacements):
    text = (ROOT / "docker-compose.yml").read_text()
    text = re.sub(r"\$\{(\w+):\?.*?\}", lambda required: PASSWORDS[required[1]], text)
    text = re.sub(r"\$\{\w+:-(.*?)\}", r"\1", text)
    for old, new in replacements.items():
        text = text.replace(old, new)
    return yaml.safe_load(text)["services"]


def test_only_the_api_is_published_and_no_password_has_a_default():
    assert [name for name, service in services({}).items() if "ports" in service] == ["api"]
    assert set(re.findall(r"_PASSWORD(:.|\})", (ROOT / "docker-compose.yml").read_text())) - {": "} == {":?"}


def test_the_first_start(tmp_path, postgres_server):
    api_port, redis_port, database = free_port(), free_port(), postgres_server.new_database()
    addresses = {
        "redis:6379": f"127.0.0.1:{redis_port}",
        "topictide:for-postgres@postgres:5432/topictide": database.removeprefix("postgresql://"),
        "127.0.0.1:8000": f"127.0.0.1:{api_port}",
    }
    compose = services(addresses)
    of_image = dict(re.findall(r"(TOPICTIDE_\w+)=(\S+)", (ROOT / "Dockerfile").read_text()))
    of_test = {"TOPICTIDE_DATA": str(tmp_path / "data"), "TOPICTIDE_PORT": str(api_port), "no_proxy": "*"}

    def environment(name):
        given = {variable: value or "" for variable, value in compose[name]["environment"].items()}
        return clean_environment() | of_image | of_test | given

    def start(name, command):
        stack.callback((process := Process()).kill)
        process.spawn(command, env=environment(name), cwd=tmp_path)

    def healthy(name, *program):
        check = [*program, *compose[name]["healthcheck"]["test"][2:]]
        return subprocess.run(check, env=environment(name), capture_output=True, check=False).returncode == 0

    with ExitStack() as stack:
        program, *options = shlex.split(compose["redis"]["command"])
        start("redis", [require(program), *options, "--bind", "127.0.0.1", "--port", str(redis_port)])
        ping = compose["redis"]["healthcheck"]["test"][1].replace("redis-cli", f"redis-cli -p {redis_port}")
        wait_until(lambda: healthy("redis", "sh", "-c", ping))
        assert "keys create" in topictide(*compose["api"]["command"], env=environment("api")).stderr

        key = topictide("keys", "create", "--scope", "admin", env=environment("api")).stdout.strip()
        assert not healthy("worker", *COMMAND)
        for name in ("api", "worker"):
            start(name, [*COMMAND, *compose[name]["command"]])
        wait_until(lambda: healthy("api", sys.executable), 300)

        assert healthy("worker", *COMMAND)
        http = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{api_port}", trust_env=False, timeout=60))
        assert http.get("/v1/streams").status_code == 401
        http.headers["Authorization"] = f"Bearer {key}"
        assert Stream(http).load(themed(100)).get()["documents"]["stored"] == 100
        assert not (tmp_path / "data").exists()  # no process keeps anything on its own disk
