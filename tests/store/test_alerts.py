from dataclasses import replace

import pytest

from models.arrays import DAY, HOUR
from store.alerts import preview
from store.alerts.listing import AlertSelection, list_alerts
from store.database import Database
from store.migrations import migrate
from store.streams import begin_generation, save_stream, sweep
from store.tables.alerts import deliveries
from store.topics import edit_topic
from store.webhooks.outbox import prune
from store.webhooks.registry import change_webhook
from tests.alerting import Staged, opening, resolution, silence, update

LIFE = [(1, "opened"), (1, "updated"), (1, "resolved")]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database(request, tmp_path_factory):
    """Shared, as each test has a stream of its own."""
    if request.param == "sqlite":
        opened = Database(tmp_path_factory.mktemp("alerts") / "database.sqlite")
    else:
        opened = Database(request.getfixturevalue("postgres_server").new_database())
    migrate(opened)
    yield opened
    opened.close()


@pytest.fixture
def staged(database):
    return Staged(database)


def edit(staged, topic, **changes):
    with staged.database.writing() as connection:
        edit_topic(connection, staged.stream, topic, **changes)


def rebuild(staged, *commits):
    with staged.database.writing() as connection:
        staged.stream = replace(staged.stream, generation=begin_generation(connection, staged.stream))
    for events in commits:
        staged.record(*events, announce=False)
    with staged.database.writing() as connection:
        save_stream(connection, staged.stream)
    sweep(staged.database)
    return {alert.words[0].word: alert.id for alert in staged.alerts()}


@pytest.mark.parametrize("together", [True, False])
def test_an_alerts_life_is_one_row_and_three_messages(staged, together):
    webhook, opened = staged.webhook(), opening(1, staged.documents(5))
    grown = update(opened, observed=45, later_words=[("rollback", 1.0)])
    events = [opened, grown, resolution(grown)]
    for commit in [events] if together else [[event] for event in events]:
        staged.record(*commit)

    (alert,) = staged.alerts()
    assert (alert.state, alert.observed, alert.resolved_at) == ("resolved", 45, "1970-01-02T00:00:00Z")
    assert [word.word for word in alert.words + alert.later_words] == ["login", "e4012", "rollback"]
    assert staged.queued(webhook) == LIFE


def test_a_small_story_is_one_message_though_its_counts_follow_it(staged):
    webhook, opened = staged.webhook(), opening(1, staged.documents(5))
    staged.record(opened, update(opened, observed=15))
    assert (staged.queued(webhook), staged.alerts()[0].observed) == ([(1, "opened")], 15)


def test_a_backfill_reaches_only_webhooks_that_ask_for_history(staged):
    plain, asking = staged.webhook(), staged.webhook(history=True)
    opened = opening(1, staged.documents(5, backfill=True))
    staged.record(opened)
    staged.record(update(opened, cause=staged.documents(1)[0]), resolution(opened))

    assert staged.alerts()[0].history
    assert (staged.queued(plain), staged.queued(asking)) == ([], LIFE)


def test_filters_choose_by_score_words_and_metadata(staged):
    cases = [
        ({"min_score": 10.0}, True),
        ({"min_score": 10.5}, False),
        ({"words": ["refund", "LOGINS"]}, True),
        ({"words": ["card"]}, True),
        ({"words": ["credit cards"]}, True),
        ({"words": ["log", "debit card"]}, False),
        ({"where": ["app:web", "app:ios", "paid:true"]}, True),
        ({"where": ["app:ios", "paid:false"]}, False),
        ({"where": ["dc:at:a:b"]}, True),
        ({"where": ["app:android"]}, False),
        ({"events": ["feed.silent"]}, False),
    ]
    webhooks = [staged.webhook(**options) for options, _ in cases]
    story = staged.documents(9, metadata={"app": "ios", "paid": True, "dc:at": "a:b"}) + staged.documents(
        1, metadata={"app": "android"}
    )
    staged.record(opening(1, story, "login credit_card"))
    assert [bool(staged.queued(webhook)) for webhook in webhooks] == [sent for _, sent in cases]


@pytest.mark.parametrize("stored", [20, 20.0, "20", "20.0"])
def test_a_whole_number_matches_with_or_without_its_point(staged, stored):
    webhooks = [staged.webhook(where=[f"n:{asked}"]) for asked in ("20", "20.0", "2", "20.5")]
    staged.record(opening(1, staged.documents(5, metadata={"n": stored})))
    assert [bool(staged.queued(webhook)) for webhook in webhooks] == [True, True, False, False]


def test_a_keys_listed_values_make_up_the_quarter_together(staged):
    webhooks = [staged.webhook(where=where) for where in (["n:20"], ["n:1", "n:2"], ["n:1"])]
    story = [staged.documents(1, metadata={"n": value})[0] for value in (20, "20.0", 1, 2, 3, 4, 5, 6)]
    staged.record(opening(1, story))
    assert [bool(staged.queued(webhook)) for webhook in webhooks] == [True, True, False]


def test_later_events_follow_only_an_opening(staged):
    late, never = staged.webhook(min_score=20.0), staged.webhook(min_score=99.0)
    openings_only = staged.webhook(events=["burst.opened"])
    opened = opening(1, staged.documents(5))
    staged.record(opened, update(opened, score=30.0))
    newcomer = staged.webhook()
    staged.record(resolution(opened))

    assert staged.queued(late) == [(1, "opened"), (1, "resolved")]
    assert staged.queued(openings_only) == [(1, "opened")]
    assert staged.queued(never) == staged.queued(newcomer) == []


def test_a_muted_topic_and_a_paused_webhook_get_no_message(staged):
    listening, paused = staged.webhook(), staged.webhook()
    pause(staged, paused)
    edit(staged, 1, merged_into=2)
    edit(staged, 2, muted=True)
    staged.record(opening(1, staged.documents(5, topic=1)), opening(2, staged.documents(5, topic=3)))

    assert [(alert.topic, alert.muted) for alert in staged.alerts()] == [(2, True), (3, False)]
    assert (staged.queued(listening), staged.queued(paused)) == ([(2, "opened")], [])


def pause(staged, webhook):
    with staged.database.writing() as connection:
        change_webhook(connection, webhook, webhook.options, paused=True)


def test_a_mute_or_a_pause_in_mid_incident_keeps_back_updates_but_not_the_resolution(staged):
    listening, paused = staged.webhook(), staged.webhook()
    opened = opening(1, staged.documents(5, topic=1))
    staged.record(opened)
    pause(staged, paused)
    edit(staged, 1, muted=True)
    staged.record(update(opened), resolution(opened))
    assert staged.queued(listening) == staged.queued(paused) == [(1, "opened"), (1, "resolved")]


def test_an_opening_held_for_too_long_takes_its_resolution_with_it(staged):
    webhook = staged.webhook()
    old, recent = opening(1, staged.documents(5)), opening(2, staged.documents(5))
    staged.record(old, recent)
    pause(staged, webhook)
    with staged.database.writing() as connection:
        held = deliveries.c.webhook == webhook.id, deliveries.c.alert == 1
        connection.execute(deliveries.update().where(*held).values(due_at=0))
    staged.record(resolution(old), resolution(recent))
    with staged.database.writing() as connection:
        prune(connection)
    states = sorted((delivery.alert, delivery.state) for delivery in staged.deliveries(webhook))
    assert states == [(1, "cancelled")] * 2 + [(2, "pending")] * 2


def test_a_silence_is_sent_and_listed_only_on_request(staged):
    plain, asking = staged.webhook(), staged.webhook(events=["feed.silent"], words=["login"])
    staged.record(silence(1))
    assert (staged.queued(plain), staged.queued(asking)) == ([], [(1, "feed.silent")])
    with staged.database.reading() as connection:
        assert not list_alerts(connection, staged.stream, AlertSelection(), None, 10)
        assert list_alerts(connection, staged.stream, AlertSelection("feed.silent"), None, 10)[0].expected == 40


def test_only_unusual_metadata_stands_out(staged):
    staged.documents(920, metadata={"version": "4.1", "channel": "mail"})
    staged.documents(100, metadata={"version": "4.2", "channel": "mail"})
    story = staged.documents(12, metadata={"version": "4.2", "channel": "mail"}) + staged.documents(3)
    staged.record(opening(1, story))

    (value,) = staged.alerts()[0].metadata
    assert value.model_dump() == {"key": "version", "value": "4.2", "share": 0.8, "usual_share": 100 / 1020}


def test_deleted_documents_leave_their_alert(staged):
    staged.documents(100, topic=3)
    private, others = staged.documents(6, metadata={"customer": "ada"}), staged.documents(4, topic=2)
    staged.record(opening(1, private + others))
    assert (staged.alerts()[0].topic, staged.alerts()[0].metadata[0].value) == (1, "ada")

    staged.remove(private)
    (alert,) = staged.alerts()
    assert (alert.topic, alert.metadata) == (2, [])
    assert [example.id for example in alert.examples] == [f"d{number}" for number in others]

    staged.remove(range(110))
    assert (staged.alerts()[0].topic, staged.alerts()[0].examples) == (None, [])


def test_a_rebuild_keeps_the_ids_of_alerts_that_recur_and_reuses_no_other(staged):
    webhook, story = staged.webhook(history=True), staged.documents(3)
    staged.record(opening(1, story, "login error"), opening(2, story, "refund delay"), opening(3, story, "crash start"))

    ids = rebuild(
        staged,
        [opening(1, story, "invoice missing"), opening(2, story, "Delay refund bank", time=HOUR)],
        [opening(3, story, "refund delay"), opening(4, story, "login error", time=3 * DAY)],
    )
    assert ids == {"invoice": 4, "Delay": 2, "refund": 5, "login": 6}
    assert rebuild(staged, [opening(1, story, "invoice missing")]) == {"invoice": 4}
    assert len(staged.queued(webhook)) == 3

    staged.record(opening(2, story, "crash start"))
    assert [alert.id for alert in staged.alerts()] == [4, 7]


@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        ({}, [4, 3, 2, 1]),
        ({"by_score": True}, [3, 1, 4, 2]),
        ({"state": "open", "min_score": 6}, [3]),
        ({"state": "resolved"}, [1]),
        ({"start": 1, "end": 2}, [3, 2]),
        ({"topic": 1}, [3, 1]),
        ({"topic": 0}, [4]),
    ],
)
def test_pages_hold_each_selected_alert_once(staged, selection, ids):
    rows = [(1, 28 / 3, 0), (2, 17 / 3, 1), (3, 28 / 3, 1), (0, 17 / 3, 2)]
    events = [
        opening(number, staged.documents(2, topic=topic), score=score, time=time)
        for number, (topic, score, time) in enumerate(rows, 1)
    ]
    staged.record(*events, resolution(events[0]))
    edit(staged, 1, merged_into=3)

    chosen, found, after = AlertSelection(**selection), [], None
    with staged.database.reading() as connection:
        while page := list_alerts(connection, staged.stream, chosen, after, 1):
            found, after = [*found, page[0].id], chosen.place(page[0])
    assert found == ids


@pytest.mark.parametrize(
    ("limit", "most", "read"), [("MOST_DOCUMENTS", 28, 28), ("MOST_DOCUMENTS", 27, 27), ("MOST_CHARACTERS", 70, 10)]
)
def test_a_preview_reads_what_its_limits_allow_and_says_so(staged, monkeypatch, limit, most, read):
    staged.remove(staged.documents(30)[:2])
    monkeypatch.setattr(preview, limit, most)
    with staged.database.reading() as connection:
        found = preview.preview_alerts(connection, staged.stream, 1.0, 2**62)
    assert (len(found.times), found.complete) == (read, read == 28)
