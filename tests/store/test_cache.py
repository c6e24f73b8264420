from store.reading.cache import Cache


def test_the_least_recently_used_values_make_room_and_oversized_ones_are_not_kept():
    cache = Cache(25_000)
    for key in "ab":
        cache.put(key, 1, key, 10_000)
    cache.get("a", 1)

    cache.put("c", 1, "c", 10_000)
    cache.put("huge", 1, "huge", 30_000)

    assert [cache.get(key, 1) for key in ("a", "b", "c", "huge")] == ["a", None, "c", None]


def test_a_value_is_loaded_once_for_each_version():
    cache, loads = Cache(25_000), iter(["first", "second"])

    values = [cache.through("key", version, lambda: next(loads), len) for version in (1, 1, 2, 2)]

    assert values == ["first", "first", "second", "second"]
