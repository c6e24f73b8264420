import pytest

from store.storage import Location, Storage
from tests.servers import PostgresServer, RedisServer, Service

_RECEIVERS_ON_LOOPBACK = ("--allow-webhook-host", "127.0.0.1")


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis")).start()
    yield server
    server.kill()


@pytest.fixture(scope="session")
def postgres_server():
    server = PostgresServer().start()
    yield server
    server.remove()


@pytest.fixture(params=["embedded", "deployed"])
def location(request, tmp_path):
    """An empty deployment of each kind."""
    if request.param == "embedded":
        return Location(tmp_path / "data")
    redis_url, postgres = request.getfixturevalue("redis_server").url, request.getfixturevalue("postgres_server")
    return Location(tmp_path / "data", redis_url, postgres.new_database())


@pytest.fixture
def storage(location):
    opened = Storage.open(location)
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """An embedded service that tests share, each with streams of its own."""
    with Service(tmp_path_factory.mktemp("embedded"), *_RECEIVERS_ON_LOOPBACK) as running:
        yield running


@pytest.fixture(scope="session")
def deployed_service(tmp_path_factory, redis_server, postgres_server):
    urls = "--redis", redis_server.url, "--database", postgres_server.new_database()
    with Service(tmp_path_factory.mktemp("deployed"), *urls, *_RECEIVERS_ON_LOOPBACK) as running:
        yield running


@pytest.fixture(params=["service", "deployed_service"])
def either_service(request):
    return request.getfixturevalue(request.param)
