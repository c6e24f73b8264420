import pytest
from sqlalchemy import func, select

from store.storage import Location, Storage
from store.tables import metadata
from tests.feeds import themed
from tests.servers import Service, Stream, wait_until


def test_put_changes_only_the_settings_that_it_names(either_service):
    stream = either_service.stream(sensitivity=2, slice="1h").load(themed(50))

    settings = stream.put(stop_words=["ferry"]).put(slice="1d").get()["settings"]

    assert (settings["sensitivity"], settings["slice"], settings["stop_words"]) == (2, "1d", ["ferry"])
    assert stream.get()["documents"]["modelled"] == 50


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"slice": "daily"}, "daily"),
        ({"timezone": "Mars/Base"}, "Mars/Base"),
        ({"topics": 1}, "topics"),
        ({"slize": "1d"}, "slize"),
    ],
)
def test_a_wrong_setting_is_named_and_creates_nothing(service, settings, named):
    stream = Stream(service.http)

    reply = stream.request("PUT", json=settings)

    assert reply.status_code == 422
    assert named in reply.json()["detail"]
    assert stream.request("GET").status_code == 404


def test_deleting_a_stream_empties_every_table_and_frees_its_name(tmp_path):
    with Service(tmp_path) as service:
        stream = service.stream().load(themed(1500))
        stream.post("/rebuild")
        stream.call("DELETE")

        storage = Storage.open(Location(tmp_path))
        with storage.database.reading() as connection:
            rows = {
                name: connection.scalar(select(func.count()).select_from(table))
                for name, table in metadata.tables.items()
            }
        storage.close()

        assert {name for name, count in rows.items() if count} == {"workers", "deleted_streams"}
        assert stream.load(themed(3)).get()["documents"]["stored"] == 3


def test_the_scheduler_expires_old_texts_and_trends_stay(either_service):
    stream = either_service.stream().load(themed(400))
    trends = stream.get("/trends", interval="1d")["periods"]

    stream.put(retention="30d")

    wait_until(lambda: stream.get()["documents"]["expired"] == 400)
    assert stream.listing("documents") == []
    assert stream.get("/trends", interval="1d")["periods"] == trends


def test_the_users_hand_reaches_topics_and_series(either_service):
    stream = either_service.stream().load(themed(900))
    first, second, third = (stream.get("/topics", q=word)["topics"][0] for word in ("harbour", "bakery", "orbit"))
    [before] = stream.get("/trends", interval="all")["periods"]

    stream.call("PATCH", f"/topics/{second['id']}", json={"label": "Food and ships"})
    stream.call("PATCH", f"/topics/{third['id']}", json={"muted": True})
    merged = stream.post(f"/topics/{first['id']}/merge", {"into": second["id"]})
    stream.put(stop_words=["rocket"])

    assert (merged["id"], merged["label"]) == (second["id"], "Food and ships")
    [after] = stream.get("/trends", interval="all")["periods"]
    assert after["shares"][str(second["id"])] == pytest.approx(
        sum(before["shares"][str(t["id"])] for t in (first, second)), abs=1e-4
    )
    assert str(first["id"]) not in after["shares"]
    muted = stream.get(f"/topics/{third['id']}")
    assert muted["muted"]
    assert not any("rocket" in word["word"] for word in muted["words"])
    refused = [
        stream.request("POST", f"/topics/{third['id']}/merge", json={"into": into}) for into in (0, third["id"], 9999)
    ]
    assert [reply.status_code for reply in refused] == [422, 422, 404]
