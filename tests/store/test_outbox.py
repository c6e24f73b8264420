"""The outbox's rules, on a clock that the test moves."""

from itertools import pairwise

import pytest

from models.arrays import DAY, HOUR, SECOND
from models.periods import now
from store.webhooks import outbox
from store.webhooks.outbox import LEASE, Outcome
from store.webhooks.registry import change_webhook
from tests.alerting import Staged, opening, resolution

FAILURE = Outcome(500, "The receiver answered 500.")


class Desk:
    """A webhook with an alert's opening and resolution in its outbox."""

    def __init__(self, database):
        self.staged = Staged(database)
        self.webhook = self.staged.webhook()
        self.opened = opening(1, self.staged.documents(3))
        self.staged.record(self.opened, resolution(self.opened))
        self.time = now()

    def do(self, step, *arguments, **named):
        with self.staged.database.writing() as connection:
            return step(connection, *arguments, **named)

    def claim(self):
        waiting, claim = self.do(outbox.waiting_webhooks), self.do(outbox.claim, self.webhook.id)
        assert waiting == ({self.webhook.id} if claim else set())
        return claim

    def states(self):
        return [delivery.state for delivery in self.staged.deliveries(self.webhook)]


@pytest.fixture
def desk(storage, monkeypatch):
    desk = Desk(storage.database)
    monkeypatch.setattr(outbox, "now", lambda: desk.time)
    return desk


def test_retries_back_off_for_a_day_and_hold_the_alerts_later_events(desk):
    times = []
    while desk.do(outbox.settle, desk.claim(), FAILURE) == "pending":
        times.append(desk.time)
        desk.time = desk.staged.deliveries(desk.webhook)[0].due_at - 1
        assert desk.claim() is None
        desk.time += 1

    waits = [later - earlier for earlier, later in pairwise(times)]
    assert (waits[:3], max(waits)) == ([SECOND, 2 * SECOND, 4 * SECOND], HOUR)
    assert desk.time == desk.staged.deliveries(desk.webhook)[0].queued_at + DAY
    assert desk.states() == ["failed", "cancelled"]


def test_an_opening_that_failed_is_followed_by_no_resolution(desk):
    desk.do(outbox.settle, desk.claim(), Outcome(503, "Away.", retry_after=2 * DAY))
    desk.staged.record(resolution(desk.opened))
    assert desk.states() == ["failed", "cancelled"]


def test_retry_after_holds_everything_for_that_webhook(desk):
    desk.do(outbox.settle, desk.claim(), Outcome(429, "Busy.", retry_after=HOUR))
    desk.staged.record(opening(2, [0]))
    desk.time += HOUR - 1
    assert desk.claim() is None
    desk.time += 1
    assert desk.claim().delivery.tries == 1


def test_the_attempt_of_a_dead_worker_is_repeated_and_its_late_word_ignored(desk):
    lost = desk.claim()
    assert desk.claim() is None
    desk.time += LEASE
    repeat = desk.claim()

    assert repeat.delivery.id == lost.delivery.id
    assert desk.do(outbox.settle, lost, FAILURE) is None
    assert desk.do(outbox.settle, repeat, Outcome(204)) == "delivered"
    assert desk.claim().delivery.type == "burst.resolved"


def test_a_pause_holds_messages_for_a_day_and_the_log_lasts_a_month(desk):
    desk.do(change_webhook, desk.webhook, desk.webhook.options, paused=True)
    assert desk.claim() is None
    for wait, states in [(23 * HOUR, ["pending"] * 2), (2 * HOUR, ["cancelled"] * 2), (29 * DAY, [])]:
        desk.time += wait
        desk.do(outbox.prune)
        assert desk.states() == states
