"""The bodies of webhook requests."""

import re
from typing import Any

import msgspec

from store.alerts.describing import Alert
from store.webhooks.deliveries import TEST

_HEADINGS = {"burst.opened": "Burst", "burst.updated": "Burst growing", "burst.resolved": "Burst over"}
_SLACK_EXAMPLES = 3
_INVISIBLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_LINKABLE = re.compile(r"(?<=[@#])(?=\S)|(?<=:)(?=[^\s\d])|(?<=\.)(?=[^\W\d])")


def json_message(kind: str, timestamp: str, stream: str, alert: Alert | None) -> bytes:
    data = alert.model_dump() if alert else {"stream": stream}
    return msgspec.json.encode({"type": kind, "timestamp": timestamp, "data": data})


def slack_message(kind: str, stream: str, alert: Alert | None) -> bytes:
    """Every block is plain text, in which Slack reads no markup. The notification's line is escaped as well."""
    title, *lines = (_INVISIBLE.sub(" ", line) for line in _lines(kind, stream, alert))
    blocks: list[dict[str, Any]] = [{"type": "header", "text": _plain(title, 150)}]
    blocks += [{"type": "section", "text": _plain(line, 3000)} for line in lines]
    settings = {"mrkdwn": False, "parse": "none", "unfurl_links": False, "unfurl_media": False}
    return msgspec.json.encode({"text": _inert(title), "blocks": blocks, **settings})


def _lines(kind: str, stream: str, alert: Alert | None) -> list[str]:
    if kind == TEST or alert is None:
        return [f"Test from {stream}", "This webhook works. Topictide will send the stream's alerts here."]
    if kind == "feed.silent":
        return [
            f"{stream} has gone silent",
            f"About {alert.expected:,.0f} documents are missing at {alert.detected_at}.",
        ]
    words = alert.words if kind == "burst.opened" else alert.later_words or alert.words
    lines = [
        f"{_HEADINGS[kind]} in {stream}: {', '.join(word.word for word in words[:5])}",
        f"{alert.observed:,} documents where {alert.expected:,.1f} were expected. "
        f"Alert {alert.id}, score {alert.score:,.0f}, detected at {alert.detected_at}.",
    ]
    if kind == "burst.resolved":
        return lines
    if alert.topic_label:
        lines.append(f"Topic {alert.topic}: {alert.topic_label}")
    lines += [f"{v.key} is {v.value} in {v.share:.0%} (usually {v.usual_share:.0%})" for v in alert.metadata]
    return lines + [f"“{example.text}”" for example in alert.examples[:_SLACK_EXAMPLES]]


def _plain(text: str, most: int) -> dict[str, Any]:
    inert = _inert(text)
    if len(inert) > most:
        inert = re.sub(r"&\w*$", "", inert[: most - 1]) + "…"
    return {"type": "plain_text", "text": inert, "emoji": False}


def _inert(text: str) -> str:
    """Escape Slack's markup. A zero-width space breaks bare names and addresses, which Slack's imitators link."""
    return _LINKABLE.sub("\u200b", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
