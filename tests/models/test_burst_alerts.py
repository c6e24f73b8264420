from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from models.arrays import DAY, HOUR, MINUTE, SECOND
from models.text.tokenizer import Tokenizer
from tests.models.burst_streams import (
    WORDS,
    at,
    batch_of,
    chatter,
    events_of,
    filler,
    incident,
    named,
    new_detector,
    observe,
    opened,
    spread,
)


def test_an_incident_gives_one_alert_that_opens_early_grows_and_resolves():
    tickets = incident(at(7, 10))
    batch = batch_of(chatter(10), tickets)
    events = observe(new_detector(), batch)

    assert [event.kind for event in events] == ["burst.opened", "burst.updated", "burst.resolved"]
    first, _, last = events
    assert named(first, 2) == {"E4012", "login"}
    assert first.detected_at == batch.times[first.cause] <= tickets[4][0]
    assert {(event.alert, event.detected_at, tuple(event.words)) for event in events} == {
        (1, first.detected_at, tuple(first.words))
    }
    assert sorted(batch.times[last.documents]) == [time for time, _ in tickets]
    assert (last.observed, last.cause) == (15, None)
    assert last.expected < 0.1
    assert tickets[-1][0] < last.time < at(8)


def test_one_new_word_in_otherwise_unrelated_documents_is_a_burst():
    (alert,) = opened(events_of(chatter(3), incident(at(2, 10), text="E4012")))
    assert named(alert, 1) == {"E4012"}


def test_a_word_at_the_end_of_long_documents_is_a_burst():
    long = [(time, f"{text} E4012") for time, text in spread(15, at(4, 10), HOUR, words=150)]
    (alert,) = opened(events_of(spread(1500, at(0), 5 * DAY, words=150), long))
    assert named(alert, 1) == {"E4012"}


def test_two_common_words_that_never_met_burst_as_a_pair():
    usual = [spread(1200, at(0), 8 * DAY, word, seed=seed) for seed, word in enumerate(["payment", "failed"])]
    (alert,) = opened(events_of(chatter(8), *usual, incident(at(7, 10), 20, "payment failed", 3 * HOUR)))
    assert named(alert, 2) == {"payment", "failed"}


def test_a_topic_adds_to_the_evidence_of_its_words_but_is_none_by_itself():
    def alerts(text, with_topics):
        usual, surge = spread(30, at(0), 9 * DAY, text), incident(at(9, 10), 14, text, HOUR)
        batch = batch_of(chatter(10), usual, surge[::2], incident(at(9, 10), 15, "", HOUR))
        topics = ((batch.times >= at(9, 10)) & (batch.times < at(9, 11)) & with_topics).astype(np.int32)
        return opened(new_detector().observe(batch, topics))

    assert [named(alert, 1) for alert in alerts("refund", True)] == [{"refund"}]
    assert not alerts("refund", False)
    assert not alerts("", True)


@pytest.mark.parametrize("seed", range(3))
def test_steady_chatter_and_a_rush_of_it_raise_nothing(seed):
    assert not events_of(chatter(20, 500, seed=seed), spread(3000, at(10, 3), HOUR, seed=seed))


def test_a_cold_start_a_gap_and_a_rise_to_two_raise_nothing():
    opening = spread(40, at(0), HOUR, "welcome aboard")
    pair = incident(at(20, 10), 2)
    assert not events_of(opening, chatter(5, start=at(0, 1)), chatter(5, start=at(19)), pair, sensitivity=2)


def test_a_slow_stream_alerts_after_a_few_days():
    (alert,) = opened(events_of(chatter(4, 15), incident(at(4, 10))))
    assert "E4012" in named(alert)


def test_a_burst_straight_after_a_gap_gives_one_alert():
    (alert,) = opened(events_of(chatter(10), incident(at(13), 16, "Zorblax outage", SECOND)))
    assert named(alert, 2) == {"Zorblax", "outage"}


@pytest.mark.parametrize(("a_day", "days"), [(15, 60), (300, 5), (50_000, 1)])
@pytest.mark.parametrize("resolution", [SECOND, DAY])
def test_any_volume_and_any_resolution_of_time(a_day, days, resolution):
    documents = sorted(chatter(days, a_day) + incident(at(days - 1, 20)))
    (alert,) = opened(events_of([(time - time % resolution, text) for time, text in documents]))
    assert "E4012" in named(alert)


def test_monday_peaks_stay_quiet_across_a_clock_change_while_the_same_on_sunday_night_fires():
    def local(day, hour):
        wall = datetime(2021, 3, 1, tzinfo=ZoneInfo("Europe/Berlin")) + timedelta(days=day, hours=hour)
        return int(wall.timestamp()) * SECOND

    peaks = [incident(local(7 * week, 9), 60, "password reset", HOUR) for week in range(6)]
    rushes = [spread(200, local(7 * week, 8), 3 * HOUR) for week in range(6)]
    spike = incident(local(41, 23), 20, "password reset")
    usual = chatter(42, start=local(0, 9)), spread(100, local(0, 9), 42 * DAY, "password reset")

    alerts = opened(events_of(*usual, *peaks, *rushes, spike, timezone="Europe/Berlin"))
    (alert,) = [alert for alert in alerts if alert.detected_at > local(1, 0)]  # nothing foretells the first Monday
    assert spike[0][0] <= alert.detected_at <= spike[-1][0]
    assert named(alert, 2) == {"password", "reset"}


@pytest.mark.parametrize("seed", range(3))
def test_a_frequent_matter_that_doubles_every_monday_becomes_a_habit(seed):
    matters = [f"login{kind} fails{kind}" for kind in "bcdfghjk"]
    usual = [spread(23 * 90, at(-1), 23 * DAY, matter, seed=seed + 10 * n) for n, matter in enumerate(matters)]
    peaks = [
        spread(80, at(day, 8), 3 * HOUR, matter, seed=seed + 10 * n)
        for day in (0, 7, 14, 21)
        for n, matter in enumerate(matters)
    ]
    rush = [spread(300, at(day, 8), 3 * HOUR, seed=seed) for day in (0, 7, 14, 21)]
    raised = opened(events_of(chatter(23, 2000, start=at(-1), seed=seed), *usual, *peaks, *rush))
    assert not [alert for alert in raised if alert.time >= at(14)]


def test_a_daily_report_alerts_at_first_and_then_only_out_of_hours():
    reports = [incident(at(day, 17), 12, "closing prices") for day in range(3, 20)]
    alerts = opened(events_of(chatter(22), *reports, incident(at(21, 4), 25, "closing prices")))
    days = [(alert.detected_at - at(0)) // DAY for alert in alerts]
    assert days[0] == 3
    assert [day for day in days if day > 7] == [21]


def test_copies_are_a_story_only_if_they_come_from_different_authors():
    def alerts(count, author):
        copies = [(at(4, 10) + SECOND * n, "Cannot sign in, error E4012", author(n)) for n in range(count)]
        return opened(events_of(chatter(5), copies))

    assert not alerts(500, lambda n: 0)
    assert not alerts(500, lambda n: 7)
    assert len(alerts(15, lambda n: n + 1)) == 1


def test_late_documents_raise_nothing():
    stream = chatter(6)
    assert not observe(new_detector(), batch_of(stream[:1500], incident(at(1, 10), 6), stream[1500:], in_order=False))


def test_tenfold_scores_higher_than_threefold():
    def score(factor):
        usual = spread(400, at(0), 10 * DAY, "refund delay")
        more = spread(40 * (factor - 1) * 3, at(9), DAY, "refund delay", seed=1)
        events = events_of(chatter(10, 2000), usual, more, spread(4000, at(9), DAY, seed=2))
        return opened(events)[0].score, events[-1].score

    assert all(high > 1.5 * low for high, low in zip(score(10), score(3), strict=True))


@pytest.mark.parametrize("resolution", [SECOND, DAY])
def test_a_long_incident_stays_open_and_keeps_its_baseline(resolution):
    documents = sorted(chatter(22) + incident(at(10), 600, length=6 * DAY))
    events = events_of([(time - time % resolution, text) for time, text in documents])

    assert {event.alert for event in events} == {1}
    assert [event.kind for event in events].count("burst.updated") <= 5
    assert events[-1].kind == "burst.resolved"
    assert events[-1].time > at(16)
    assert events[-1].observed == 600
    assert events[-1].expected < 2


def test_counts_leave_out_a_tail_at_the_usual_rate():
    events = events_of(chatter(14, 1000), spread(280, at(0), 14 * DAY, "refund"), incident(at(9), 40, "refund"))
    assert events[-1].kind == "burst.resolved"
    assert events[-1].observed > 8 * events[-1].expected


def test_a_surge_within_a_long_incident_is_an_update():
    steady, surge = incident(at(10), 150, length=3 * DAY), incident(at(12, 20), 50, length=30 * MINUTE)
    events = events_of(chatter(14, 1000), steady, surge)

    assert len(opened(events)) == 1
    assert any(event.kind == "burst.updated" and surge[0][0] <= event.time <= surge[-1][0] for event in events)


@pytest.mark.parametrize("hours", [3, 20])
def test_a_new_turn_in_a_running_story_alerts(hours):
    running, turn = incident(at(7), 200, length=DAY), incident(at(7, hours), 15, "E4012 passwords leaked")
    first, second = opened(events_of(chatter(9), running, turn))
    assert "leaked" not in named(first, 10)
    assert {"passwords", "leaked"} <= named(second)


def test_another_name_for_a_young_story_is_no_turn():
    running, renamed = incident(at(7), 200, length=DAY), incident(at(7, 3), 15, "E4012 signon")
    assert len(opened(events_of(chatter(9), running, renamed))) == 1


def test_a_second_incident_that_lacks_the_first_ones_name_alerts():
    outages = incident(at(7), text="E4012 outage"), incident(at(7, 3), text="E5300 outage")
    first, second = opened(events_of(chatter(9), spread(10, at(0), 6 * DAY, "outage"), *outages))
    assert (named(first, 2), named(second, 2)) == ({"E4012", "outage"}, {"E5300", "outage"})


@pytest.mark.parametrize("seed", range(4))
def test_the_many_wordings_of_a_large_incident_are_no_turns(seed):
    draw = np.random.default_rng(seed)
    wordings = [f"E4012 {letter}alpha {letter}beta {letter}gamma" for letter in "bcdfghjklmnpqrs"]
    tickets = [(time, f"{draw.choice(wordings)} {text}") for time, text in spread(300, at(7), HOUR, words=4)]
    assert len(opened(events_of(chatter(9), tickets))) == 1


def test_an_incident_that_comes_back_alerts_again():
    events = events_of(chatter(12), incident(at(7, 10)), incident(at(8, 16), 20))
    assert [(event.kind, event.alert) for event in events if event.kind != "burst.updated"] == [
        ("burst.opened", 1),
        ("burst.resolved", 1),
        ("burst.opened", 2),
        ("burst.resolved", 2),
    ]


def test_two_incidents_at_once_are_told_apart():
    alerts = opened(events_of(chatter(6), incident(at(5, 10)), incident(at(5, 10) + 1, 16, "invoice doubled")))
    assert sorted(sorted(named(alert, 2)) for alert in alerts) == [["E4012", "login"], ["doubled", "invoice"]]


def test_more_stories_than_can_be_followed_are_all_opened_and_resolved():
    incidents = [incident(at(5, n / 12), 12, f"code{word} fault{word}") for n, word in enumerate(WORDS[:40])]
    events = events_of(chatter(8, 2000), *incidents)
    for kind in ("burst.opened", "burst.resolved"):
        assert sorted(event.alert for event in events if event.kind == kind) == list(range(1, 41))


def test_higher_sensitivity_raises_more():
    incidents = [incident(at(5 + size), size, f"code{WORDS[size]}", 2 * HOUR) for size in range(3, 14)]
    counts = [len(opened(events_of(chatter(20), *incidents, sensitivity=value))) for value in (0.1, 1, 4)]
    assert counts[0] < counts[1] < counts[2]


def test_the_bar_rises_on_a_stream_that_bursts_all_day():
    draw = np.random.default_rng(0)
    names = filler(draw, 600, 1)
    incidents = [incident(at(2, n), int(draw.integers(3, 7)), f"x{n}y {name}") for n, name in enumerate(names)]
    days = np.array([(alert.detected_at - at(2)) // DAY for alert in opened(events_of(chatter(27, 800), *incidents))])
    assert np.sum(days >= 20) < 0.75 * np.sum(days < 5)


@pytest.mark.parametrize(("other_stories", "alerts"), [(0, 1), (50, 0)])
def test_a_flood_of_a_familiar_form_alerts_only_on_a_calm_stream(other_stories, alerts):
    def forms(count, start, length):
        return spread(count, start, length, "quarterly parent results table", words=2)

    others = [incident(at(1, 5 * story), text=f"fault{story} area{story}") for story in range(other_stories)]
    late = incident(at(13, 12), text="E4012 quarterly parent results table")
    raised = opened(events_of(chatter(15), forms(60, at(0), 12 * DAY), forms(60, at(12, 12), HOUR), *others))
    assert sum("quarterly" in named(alert, 4) for alert in raised) == alerts
    with_news = opened(events_of(chatter(15), forms(60, at(0), 12 * DAY), late, *others))
    assert "E4012" in named(with_news[-1])


def test_ignored_words_neither_alert_nor_are_named():
    def alerts(ignored):
        detector = new_detector()
        detector.ignore_words(Tokenizer().split([ignored]).words)
        return opened(observe(detector, batch_of(chatter(4), incident(at(3, 10)))))

    assert not alerts("E4012 login")
    assert ["login" in named(alert, 10) for alert in alerts("login")] == [False]


def test_ticks_resolve_an_alert_exactly_when_the_detector_asks_to_be_woken():
    detector = new_detector()
    observe(detector, batch_of(chatter(3), incident(at(3))))
    due = detector.wake_at()

    assert detector.tick(due - 1) == []
    assert [(event.kind, event.time) for event in detector.tick(due)] == [("burst.resolved", due)]
    assert detector.wake_at() > due + DAY


def office_hours(days):
    return [document for day in days if day % 7 < 5 for document in spread(160, at(day, 9), 8 * HOUR)]


def test_a_silence_is_judged_against_that_hour_of_the_week():
    friday, tuesday = new_detector(), new_detector()
    observe(friday, batch_of(office_hours(range(19))))
    observe(tuesday, batch_of([document for document in office_hours(range(16)) if document[0] < at(15, 11)]))

    assert at(21, 10) <= friday.wake_at() <= at(21, 13)
    assert at(15, 12) <= tuesday.wake_at() <= at(15, 15)


def test_a_silence_is_raised_once_until_the_feed_is_back():
    batch, detector = batch_of(chatter(15), chatter(1, start=at(17))), new_detector()
    observe(detector, batch.rows(0, 15 * 300))
    due = detector.wake_at()

    assert detector.tick(due - 1) == []
    (event,) = detector.tick(due)
    assert (event.kind, event.observed) == ("feed.silent", 0)
    assert event.expected >= 20
    assert (detector.wake_at(), detector.tick(due + DAY)) == (None, [])
    observe(detector, batch.rows(15 * 300, len(batch)))
    assert at(18) < detector.wake_at() < at(18, 5)


def test_a_feeds_first_weekend_is_no_silence():
    detector = new_detector()
    observe(detector, batch_of(office_hours(range(5))))
    assert detector.wake_at() > at(7, 9)
