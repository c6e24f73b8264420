import numpy as np
import pytest
from fastapi.testclient import TestClient

from app.api import create_api
from models.arrays import DAY, HOUR
from models.weights import TOTAL
from store.storage import Location, Storage
from tests.feeds import THEMES
from tests.planting import Planted, PlantedStream, instant


def _client(location):
    storage = Storage.open(location)
    with TestClient(create_api(storage, [], exposed=False), base_url="http://127.0.0.1") as client:
        yield client
    storage.close()


@pytest.fixture(scope="package")
def client(tmp_path_factory):
    """The API alone, without a worker."""
    yield from _client(Location(tmp_path_factory.mktemp("queries")))


@pytest.fixture(scope="package")
def postgres_client(tmp_path_factory, postgres_server):
    yield from _client(Location(tmp_path_factory.mktemp("queries"), None, postgres_server.new_database()))


@pytest.fixture(scope="package", params=["client", "postgres_client"])
def tangle(request):
    """Three blocks of mixtures, partly out of order, with a gap, a change of the clocks, merges and removals."""
    draw, start = np.random.default_rng(3), instant("2021-03-10T00:00:00+01:00")
    vocabulary = " ".join(THEMES.values()).split()
    hours = np.sort(draw.choice(np.r_[0 : 24 * 12, 24 * 15 : 24 * 30], 2600))
    hours[::9] = draw.permutation(hours[::9])
    documents = []
    for number, hour in enumerate(hours.tolist()):
        topics = draw.choice(9, draw.choice([0, 1, 2, 3, 4], p=[0.04, 0.3, 0.2, 0.23, 0.23]), replace=False).tolist()
        amounts = draw.multinomial(TOTAL - len(topics), draw.dirichlet(np.ones(len(topics)))) + 1 if topics else []
        metadata = {"desk": f"desk {draw.integers(3)}", "urgent": bool(draw.random() < 0.3), "dc:link": f"x://{number}"}
        documents.append(
            Planted(
                f"d/{number}",
                start + hour * HOUR,
                {topic: int(amount) for topic, amount in zip(topics, amounts, strict=True)},
                " ".join(draw.choice(vocabulary, 5)),
                {key: value for key, value in metadata.items() if draw.random() < 0.9},
            )
        )
    stream = PlantedStream(request.getfixturevalue(request.param), timezone="Europe/Berlin")
    stream.plant(documents, clock=start + 29 * DAY + 5 * HOUR)
    stream.retire(list(range(5, 2600, 31)), "deleted").retire(list(range(6, 2600, 31)), "earlier")
    stream.merges = {7: 2, 8: 2}
    return stream.edit(8, merged_into=7).edit(7, merged_into=2)
