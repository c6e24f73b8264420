"""Support tickets of an imaginary online shop. All of the text is made up."""

import math
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from app.reading.times import format_time
from models.arrays import SECOND


class Theme(NamedTuple):
    """A ticket is one phrase from each part. Phrases are separated by bars."""

    subject: str
    trouble: str
    request: str

    def write(self, random: Random) -> str:
        subject, trouble, request = (random.choice(part.split("|")) for part in self)
        return f"{subject} {trouble}. {request}."


_EVERYDAY = (
    Theme(
        "My parcel|The delivery|Our package|The shipment|A tracked parcel",
        "is late|is stuck at the depot|missed its delivery slot|has no tracking update|went to the wrong address",
        "Please chase the courier|Tracking shows no courier scan|Rebook the delivery|The courier left no note",
    ),
    Theme(
        "My refund|The return|A partial refund|The return label|Store credit for my return",
        "is overdue|was rejected|has not been processed|is missing postage|needs approval",
        "I returned the item unopened|Refund the full amount|I kept the return receipt|Confirm the refund",
    ),
    Theme(
        "My password|The login code|The password reset link|My account login|The verification email",
        "has expired|is not accepted|locks my account|lands in spam|fails at sign-in",
        "Please unlock the account|Send a new reset email|I need to change my password|Verify my login",
    ),
    Theme(
        "The jacket|This shirt|The wool sweater|A medium dress|The denim jacket",
        "is a size too small|has tight sleeves|does not match the size chart|fits too loosely|runs large",
        "Can I exchange the size|Which size fits best|Send the sleeve measurements|Exchange it for a larger fit",
    ),
    Theme(
        "The invoice|My monthly bill|The VAT invoice|Our billing statement|The annual invoice",
        "has the wrong tax rate|lacks our VAT number|lists an extra fee|has an old company name",
        "Please correct the invoice|Accounting needs a PDF copy|Update our billing details|Explain the tax",
    ),
    Theme(
        "My subscription|The premium membership|The free trial|Our family plan|The yearly membership",
        "renewed automatically|costs more after renewal|cannot be paused|ends before the renewal date",
        "Cancel the subscription|Downgrade my plan|Pause the membership|Switch me to the basic plan",
    ),
    Theme(
        "The mobile app|The Android app|The tablet app|The latest app version",
        "freezes on launch|crashes when scrolling|is slow to load|has a blank screen",
        "Reinstalling did not help|A screenshot is attached|I restarted my phone|Clearing the cache did nothing",
    ),
    Theme(
        "The oak table|The bookshelf|The flat-pack wardrobe|A desk drawer|The bed frame",
        "is missing screws|has a scratched panel|wobbles after assembly|came without assembly instructions",
        "Send spare screws|I need a replacement panel|Book an assembly visit|Post the spare hinges",
    ),
)
_INCIDENTS = (
    Theme(
        "Checkout|Card payment|The payment gateway|Visa checkout|Paying by card",
        "times out|was declined twice|gives a gateway error|hangs at authorisation|says card declined",
        "My bank sees no payment|Is the gateway down|Another card was declined too|Checkout worked yesterday",
    ),
    Theme(
        "The electric kettle|My steel kettle|The recalled kettle|Our cordless kettle",
        "is overheating|smells of burning|melted its plug|sparks at the base|tripped the fuse",
        "Is there a safety recall|This is a fire hazard|I saw the recall notice|It is dangerous",
    ),
    Theme(
        "The discount voucher|My coupon|The promo voucher|The newsletter coupon",
        "is invalid|takes nothing off the basket|says already redeemed|vanishes from the basket",
        "Honour the discount|The promo ends tonight|Issue another voucher|The sale banner promises a discount",
    ),
    Theme(
        "A suspicious text|A phishing message|A scam caller|A fake prize message",
        "uses your logo|asks for my PIN|links to a fake website|claims I won a prize",
        "Is this a scam|Warn people about phishing|I reported the fraud|It looks like fraud",
    ),
    Theme(
        "The pickup locker|The station locker|Your collection locker|The locker kiosk",
        "is jammed|has a dead keypad|will not open its door|rejects my barcode",
        "A queue is forming|Send an engineer to the locker|Extend my pickup|The keypad just beeps",
    ),
)
INCIDENT_SEARCHES = tuple(incident.subject.split("|")[0] for incident in _INCIDENTS)
"""For each kind of incident, words that find its tickets alone."""
_CHANNELS = ("email", "chat", "phone")
_TICKETS_A_SECOND = 0.6
_FIRST_INCIDENT, _INCIDENT_GAP, _INCIDENT_LENGTH = 15, 100 * 60, 30 * 60


@dataclass(frozen=True)
class Feed:
    began: int
    """In seconds since 1970. An incident starts just after it, and others at even steps before and after."""
    kind: int
    """The kind of that incident. The others follow in turn."""

    def tickets(self, second: int) -> list[dict[str, Any]]:
        random, texts = Random(second), []
        if random.random() < _TICKETS_A_SECOND:
            tides = [1.7 + math.sin(second / (1900 + 370 * place) + place) for place in range(len(_EVERYDAY))]
            (theme,) = random.choices(range(len(_EVERYDAY)), tides)
            texts.append((_EVERYDAY[theme].write(random), theme))

        number, age = divmod(second - self.began - _FIRST_INCIDENT, _INCIDENT_GAP)
        if age < _INCIDENT_LENGTH and random.random() < 0.8 * (1 - age / _INCIDENT_LENGTH) ** 2:
            texts.append((_INCIDENTS[(self.kind + number) % len(_INCIDENTS)].write(random), number))
        return [
            {
                "id": f"{second}-{place}",
                "text": text,
                "timestamp": format_time(second * SECOND),
                "metadata": {"channel": _CHANNELS[(lean + random.choice((0, 0, 1, 2))) % 3], "origin": "simulated"},
            }
            for place, (text, lean) in enumerate(texts)
        ]
