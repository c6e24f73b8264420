import pytest

from app.querying.paging import next_cursor, parse_cursor


@pytest.mark.parametrize("place", [(-7, 2**62), (0,), ("a_1.b-c",), ("2020",)])
def test_a_cursor_names_the_last_place_of_a_page_that_is_not_the_last(place):
    kind = tuple[tuple(map(type, place))]
    assert parse_cursor(next_cursor([place, None], 1, tuple), kind) == place
    assert next_cursor([place], 1, tuple) is None


@pytest.mark.parametrize(
    "route", ["", "alerts", "bursts", "deliveries", "documents", "fits", "snapshots", "topics", "webhooks"]
)
def test_every_list_refuses_a_bad_cursor_alike(service, route):
    path = f"{service.stream().path}/{route}" if route else "/v1/streams"
    for cursor in ("page 2", "\0", "1~2~3", f"{2**63}~{2**63}", "9" * 5000):
        reply = service.http.get(path, params={"cursor": cursor})
        assert (reply.status_code, "is not a cursor" in reply.text) == (422, True)
    assert service.http.get(path, params={"cursor": ""}).is_success
    assert service.http.get(path, params={"cursor": 2**63 - 1}).status_code in (200, 422)
