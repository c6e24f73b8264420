"""Writing the detector's events, within the transaction that commits their documents."""

from sqlalchemy import Connection, select

from models.arrays import DAY
from models.clock import HISTORY_AFTER
from models.findings import AlertEvent, RankedWords
from store.alerts.announcing import Turn, announce_turns
from store.alerts.rows import StoredAlert, read_alerts, write_alerts
from store.database import among, upsert
from store.documents import DocumentTable
from store.streams import Stream
from store.tables.alerts import alerts, last_alert_ids
from store.tables.streams import streams

_RECURS_WITHIN = DAY
_LEADING_WORDS = 5


def record_alerts(connection: Connection, stream: Stream, events: list[AlertEvent], *, announce: bool) -> None:
    """Store events, each given once and in order, and queue them for the stream's webhooks.

    A rebuild does not `announce`. Its alerts take over the ids of those that they replace.
    """
    if not events:
        return
    touched = among(connection, alerts.c.number, [event.alert for event in events])
    known = {alert.number: alert for alert in read_alerts(connection, stream.generation, touched)}
    last = connection.scalar(select(last_alert_ids.c.id).where(last_alert_ids.c.stream == stream.id)) or 0
    heirlooms = [] if announce else _replaced_alerts(connection, stream, events)
    documents = DocumentTable(connection, stream.generation)

    turns = []
    for event in events:
        before = known.get(event.alert)
        history = bool(before and before.history) if event.cause is None else _is_history(documents, event.cause)
        if before:
            alert = StoredAlert.after(event, before.id, before.history)
        else:
            alert = StoredAlert.after(event, _inherit(heirlooms, event) or last + 1, history)
            last = max(last, alert.id)
        known[event.alert] = alert
        turns.append(Turn(event.kind, event.time, history, alert))

    write_alerts(connection, stream.generation, list(known.values()))
    upsert(connection, last_alert_ids, [{"stream": stream.id, "id": last}])
    if announce:
        announce_turns(connection, stream, turns)


def _is_history(documents: DocumentTable, number: int) -> bool:
    return all(found.received - found.time > HISTORY_AFTER for found in documents.between(number, number + 1))


def _replaced_alerts(connection: Connection, stream: Stream, events: list[AlertEvent]) -> list[StoredAlert]:
    """The alerts of the generation being replaced that are near these events, and whose ids are still free."""
    replaced = connection.scalar(select(streams.c.current).where(streams.c.id == stream.id))
    times = [event.detected_at for event in events]
    rebuilt = alerts.alias()
    taken = select(rebuilt.c.id).where(rebuilt.c.generation == stream.generation, rebuilt.c.id == alerts.c.id)
    near = alerts.c.detected_at.between(min(times) - _RECURS_WITHIN, max(times) + _RECURS_WITHIN)
    return read_alerts(connection, replaced or 0, near, ~taken.exists())


def _inherit(heirlooms: list[StoredAlert], event: AlertEvent) -> int | None:
    """Take the id of the alert that this one repeats: near in time, and with half of its leading words."""

    def likeness(alert: StoredAlert) -> float:
        ours, theirs = _leading(event.words), _leading(alert.words)
        return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)

    def distance(alert: StoredAlert) -> int:
        return abs(alert.detected_at - event.detected_at)

    alike = [alert for alert in heirlooms if distance(alert) <= _RECURS_WITHIN and likeness(alert) >= 0.5]
    if not alike:
        return None
    best = min(alike, key=lambda alert: (-likeness(alert), distance(alert), alert.id))
    heirlooms.remove(best)
    return best.id


def _leading(words: RankedWords) -> set[str]:
    return {word.casefold() for word, _ in words[:_LEADING_WORDS]}
