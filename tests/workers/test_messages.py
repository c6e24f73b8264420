import html
import json
import re

import pytest

from store.alerts.describing import Alert
from workers.messages import slack_message

MARKUP = "<!channel> <@U123> <https://evil.example|reset> @here #general evil.example *bold* &lt; a\n\nb :smile:"


def alert_saying(text):
    words = [{"word": text, "weight": 1.0}]
    return Alert(
        id=7,
        stream="tickets",
        type="burst",
        state="open",
        detected_at="2024-03-01T12:00:00Z",
        resolved_at=None,
        history=False,
        words=words,
        later_words=words,
        observed=15,
        expected=0.25,
        score=20,
        topic=3,
        topic_label=text,
        muted=False,
        examples=[{"id": "a", "text": text, "timestamp": "2024-03-01T12:00:00Z", "metadata": {}}],
        metadata=[{"key": text, "value": text, "share": 0.9, "usual_share": 0.1}],
    )


@pytest.mark.parametrize("kind", ["burst.opened", "burst.updated", "burst.resolved"])
def test_a_document_can_mention_and_link_nobody_in_slack(kind):
    message = json.loads(slack_message(kind, "tickets", alert_saying(MARKUP)))

    assert {block["text"]["type"] for block in message["blocks"]} == {"plain_text"}
    assert message["mrkdwn"] is False
    for text in [message["text"], *(block["text"]["text"] for block in message["blocks"])]:
        assert not re.search(r"[<>\n]|[@#]\w|://|evil\.example", text)
    assert html.unescape(message["text"]).replace("\u200b", "").endswith(MARKUP.replace("\n\n", " "))


def test_a_slack_message_says_what_is_happening():
    blocks = json.loads(slack_message("burst.opened", "tickets", alert_saying("E4012")))["blocks"]
    assert [block["text"]["text"] for block in blocks] == [
        "Burst in tickets: E4012",
        "15 documents where 0.2 were expected. Alert 7, score 20, detected at 2024-03-01T12:00:00Z.",
        "Topic 3: E4012",
        "E4012 is E4012 in 90% (usually 10%)",
        "“E4012”",
    ]


def test_long_texts_are_cut_to_slacks_limits_between_escapes():
    header, *sections = json.loads(slack_message("burst.opened", "tickets", alert_saying("<" * 4000)))["blocks"]
    assert len(header["text"]["text"]) <= 150
    assert header["text"]["text"].endswith("&lt;…")
    assert 2990 < max(len(section["text"]["text"]) for section in sections) <= 3000
