import json
import re

import pytest
from fastapi.testclient import TestClient

from app import limits
from app.api import create_api
from app.ingest.history import RELEARNED, TAKES_ADMIN
from store.keys import create_key, revoke_key
from store.storage import Location, Storage
from tests.feeds import themed
from tests.servers import Service, topictide, wait_until

STREAM = "/v1/streams/news"
FOR_INGEST = {("GET", ""), ("PUT", ""), ("POST", "/documents"), ("POST", "/files"), ("POST", "/flush")}


@pytest.fixture
def storage(tmp_path):
    opened = Storage.open(Location(tmp_path))
    yield opened
    opened.close()


def client(storage, *, exposed=False):
    return TestClient(create_api(storage, [], exposed=exposed), base_url="http://127.0.0.1:8000")


def bearer(storage, *scopes, stream=None):
    with storage.database.writing() as connection:
        return {"Authorization": f"Bearer {create_key(connection, scopes, stream)}"}


def operations(http):
    """Each route under a stream, as a method and a path."""
    paths = http.get("/openapi.json").json()["paths"]
    under = {
        path.removeprefix("/v1/streams/{stream}"): methods for path, methods in paths.items() if "{stream}" in path
    }
    return [(method.upper(), re.sub(r"\{.*?\}", "1", path)) for path, methods in under.items() for method in methods]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:8000"},
        {"Host": "127.0.0.1.example"},
        {"Host": "localhost:8000@rebound.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_without_keys_other_pages_hosts_and_proxies_neither_read_nor_write(storage, headers):
    http = client(storage)

    assert http.get("/v1/streams", headers=headers).status_code == 403
    assert http.post(f"{STREAM}/documents", content='{"text": "a"}', headers=headers).status_code == 403
    assert http.get("/v1/streams").json()["streams"] == []


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9000", "127.0.0.1:8000", "[::1]:8000", "tide.localhost:80"])
def test_without_keys_the_dashboard_is_answered_under_any_loopback_name(storage, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}

    assert client(storage).put(STREAM, headers=headers).status_code == 200


def test_a_link_from_another_site_opens_the_dashboard(storage):
    assert client(storage).get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200


def test_beyond_loopback_only_the_pages_are_open_even_with_no_key_made(storage):
    http = client(storage, exposed=True)

    for method, path in [*((method, STREAM + route) for method, route in operations(http)), ("GET", "/metrics")]:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer "}):
            reply = http.request(method, path, headers=headers)
            assert (reply.status_code, reply.headers["WWW-Authenticate"][:6]) == (401, "Bearer"), path
    assert [http.get(path).status_code for path in ("/", "/docs", "/assets/main.js")] == [200] * 3
    assert "No worker" in http.get("/health").text


@pytest.mark.parametrize("scope", ["ingest", "read", "admin"])
def test_a_scope_opens_exactly_its_routes(storage, scope):
    http, headers = client(storage), bearer(storage, scope)
    routes = operations(http)
    reads = {(method, route) for method, route in routes if method == "GET" and not re.match("/webh|/deliv", route)}

    opened = {
        (method, route)
        for method, route in routes
        if http.request(method, f"/v1/streams/-{route}", headers=headers).status_code not in (401, 403)
    }

    assert opened == {"ingest": FOR_INGEST, "read": {*reads, ("POST", "/infer")}, "admin": set(routes)}[scope]


def test_a_key_for_one_stream_sees_only_that(storage):
    http, admin, headers = client(storage), bearer(storage, "admin"), bearer(storage, "admin", stream="news")
    http.put("/v1/streams/news2", headers=admin)
    assert http.get("/v1/streams", headers=headers).json()["streams"] == []

    assert http.put(STREAM, headers=headers).status_code == 200

    assert [each["name"] for each in http.get("/v1/streams", headers=headers).json()["streams"]] == ["news"]
    assert http.get("/metrics", headers=headers).status_code == 403
    assert {
        http.request(method, f"{STREAM}2{route}", headers=headers).status_code for method, route in operations(http)
    } == {403}


def test_an_ingest_key_creates_a_stream_but_cannot_change_one(storage):
    http, headers = client(storage), bearer(storage, "ingest")

    statuses = [
        http.put(STREAM, json=body, headers=headers).status_code
        for body in [{"slice": "1h"}] * 2 + [{"retention": "1d"}]
    ]

    assert statuses == [200, 200, 403]


def test_the_first_key_closes_loopback_and_revoking_the_last_does_not_open_it(storage):
    http = client(storage)
    assert http.get("/v1/streams").status_code == 200

    headers = bearer(storage, "read") | {"Host": "topics.example", "X-Forwarded-For": "192.0.2.1"}
    wait_until(lambda: http.get("/v1/streams").status_code == 401, 3)
    assert http.get("/v1/streams", headers=headers).status_code == 200

    with storage.database.writing() as connection:
        revoke_key(connection, headers["Authorization"].removeprefix("Bearer "))
    wait_until(lambda: http.get("/v1/streams", headers=headers).status_code == 401, 3)
    assert http.get("/v1/streams").status_code == 401


def test_openapi_declares_the_scopes(storage):
    document = client(storage).get("/openapi.json").json()

    assert document["components"]["securitySchemes"]["key"]["scheme"] == "bearer"
    assert {"key": ["admin"]} in document["paths"]["/v1/streams/{stream}/webhooks"]["get"]["security"]
    assert "security" not in document["paths"]["/health"]["get"]


def test_every_route_refuses_a_huge_or_deeply_nested_body(storage):
    http, headers = client(storage), {"Content-Type": "application/json"}
    http.put(STREAM)
    large = b" " * (limits.SMALL_BODY_BYTES + 1)

    for method, route in operations(http):
        for nested in (b"[" * 3000 + b"]" * 3000, b'{"a":' * 900 + b"1" + b"}" * 900):
            assert http.request(method, STREAM + route, content=nested, headers=headers).status_code == 422, route
        if (method, route) not in {("POST", "/documents"), ("POST", "/files"), ("POST", "/infer")}:
            for content in (large, iter([large])):  # with a length, and in chunks
                assert http.request(method, STREAM + route, content=content).status_code == 413, route


def test_brackets_in_a_string_are_not_nesting(storage):
    assert client(storage).put(STREAM, json={"author_key": '"' + "[" * 50}).status_code == 200


def test_keys_are_made_listed_and_revoked_from_the_command_line(tmp_path):
    data = "--data", tmp_path / "data"
    assert "no Topictide data" in topictide("keys", "list", *data).stderr

    token = topictide("keys", "create", "--scope", "ingest", "--stream", "news", "--name", "crawler", *data).stdout
    _, identifier, secret = token.strip().split("_")

    assert not any(secret.encode() in file.read_bytes() for file in data[1].iterdir())
    assert "No key has the id 'nothing'" in topictide("keys", "revoke", "nothing", *data).stderr
    assert topictide("keys", "revoke", identifier, *data).returncode == 0
    assert re.search(rf"{identifier} +ingest +news .* revoked +crawler", topictide("keys", "list", *data).stdout)
    for role in ("serve", "api"):
        refused = topictide(role, "--host", "0.0.0.0", "--port", 0, *data)
        assert (refused.returncode, "topictide keys create" in refused.stderr) == (1, True)


def test_load_works_with_an_ingest_key(storage, tmp_path):
    key = bearer(storage, "ingest", stream="news")["Authorization"].removeprefix("Bearer ")
    documents = themed(600)
    with Service(tmp_path) as service:
        for part in (documents[300:], documents[:300]):  # the second would call for a rebuild
            (tmp_path / "news.json").write_text(json.dumps(part))
            loaded = topictide("load", tmp_path / "news.json", "--stream", "news", "--url", service.url, "--key", key)
            assert loaded.returncode == 0, loaded.stderr

    assert "The stream holds 600" in loaded.stdout
    assert "admin" in loaded.stderr


def test_an_upload_rebuilds_only_with_an_admin_key(storage, tmp_path):
    keys, documents = {scope: bearer(storage, scope) for scope in ("ingest", "admin")}, themed(600)
    with Service(tmp_path) as service:

        def upload(part, scope):
            reply = service.http.post("/v1/streams/news/files?name=news.json", json=part, headers=keys[scope])
            stream = service.http.post("/v1/streams/news/flush", headers=keys[scope])
            return reply.json()["notes"], stream.json()["out_of_order"]

        assert upload(documents[288:], "ingest") == ([], 0)
        assert upload(documents[:288], "ingest") == ([TAKES_ADMIN], 288)
        assert upload(documents[:288], "admin") == ([RELEARNED], 0)
