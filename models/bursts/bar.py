"""How much evidence an alert needs, and which term of a document has it."""

import numpy as np

from models.arrays import DAY, Int64s
from models.bursts.baseline import Records, habitual_rate, note_habit
from models.bursts.evidence import best_run, company, raise_baseline
from models.bursts.tables import KEPT_DOCUMENTS, NEVER, Tables
from models.kernel import table_kernel

WARM_UP, SLOW_WARM_UP = 100, 30
"""The first documents only teach. The lesser number is enough once they cover two days."""
LOWEST_BAR = 8.5
ALERTS_A_DAY = 3.4
"""On a stream that keeps raising more than this, the bar rises, up to `MOST_LIFT` times its floor."""
MOST_LIFT = 3.5
NOTABLE = 3.0
"""Less evidence than this is noise."""
SECOND_WORD = 0.6
"""The second strongest word counts for this much, since its evidence is partly the same."""
PAIRED = 0.7
"""What the evidence of a pair or a topic counts for: there are more of them to burst by chance."""
MOST_FORFEIT = 7.0
"""The most evidence that a term loses for belonging to a form, or for documents that share no other word."""
TURN = 1.6
"""News about a known story needs this many times the evidence of a new story."""


@table_kernel
def set_bar(all_gauges: Records) -> None:
    """Work out the bar, in nats.

    Its floor is what chance hardly ever reaches in as many terms as the baseline remembers. It comes down while
    the stream has real bursts, as a false alert is then a small share of all (false discovery control).
    """
    gauges = all_gauges[0]
    terms = gauges["slow_total"] / gauges["slow_unit"] * (gauges["cells"] + 1) / (gauges["documents"] + 1)
    floor = max(1.5 * np.log(terms) - 4.3, 12.0)
    floor = max(floor - min(1.5 * np.log1p(gauges["recent"]), 7.0), LOWEST_BAR)
    gauges["bar"] = floor * np.exp(gauges["lift"]) * gauges["sensitivity"] ** -0.35


@table_kernel
def adjust(all_gauges: Records, alerts: float, days: float) -> None:
    """Move the bar for new alerts and for time gone by: faster at first, while the stream's temper is unknown."""
    gauges = all_gauges[0]
    gauges["alerts"] += alerts
    gauges["recent"] = gauges["recent"] * (1 - days / 30) + alerts
    excess = alerts - days * ALERTS_A_DAY * gauges["sensitivity"] ** 0.75
    stride = max(0.02 / (1 + gauges["alerts"] / 30), 0.004)
    gauges["lift"] = min(max(gauges["lift"] + stride * excess, 0.0), np.log(MOST_LIFT))


@table_kernel
def measure(tables: Tables, slots: Int64s, signals: Records, hour: int) -> bool:
    """Fill in a signal for each term of the newest document. Returns whether one of them may clear the bar."""
    gauges, terms, documents, cells = tables.gauges[0], tables.terms, tables.documents, tables.cells
    record = documents[(gauges["documents"] - 1) % KEPT_DOCUMENTS]
    best, bar = 0.0, gauges["bar"]
    for place in range(record["terms"]):
        signal, term, cell = signals[place], terms[slots[place]], record["cell"] + place
        signal["evidence"] = 0.0
        # The charge of three quick occurrences may be news for a rare word. Anything else needs that of five.
        rare = place < record["words"] and term["slow"] < gauges["slow_total"] / 500 + 4 * gauges["slow_unit"]
        if term["charge"] < (2.9 if rare else 4.5):
            continue
        least = 0.0
        if term["known"] & gauges["open"]:  # it is known to run high, so only a rise over that is news
            least = min((term["count"] - term["count_then"] + 3) / (term["document"] - term["since"] + 3), 1.0)
        if term["pause"]:
            term["pause"] -= 1
        else:
            looked = best_run(documents, cells, cell, term["run"], least, signal)
            term["peak"] = max(term["peak"], min(signal["evidence"], NOTABLE))
            if signal["evidence"] < bar / 2:  # a frequent term takes long to test, and many documents to burst
                term["pause"] = min(looked // 8, 5)
        if term["peak"] >= NOTABLE or not rare:  # a frequent term may double each week on too little evidence
            gauges["terms"] += note_habit(terms, slots[place], hour, gauges["slow_unit"])
        if signal["evidence"] >= bar / 2:
            rate = habitual_rate(terms, tables.hours, term["key"], hour, signal["span"])
            if rate > signal["rate"]:
                # Once the hour has passed, these occurrences must still be put down to the habit.
                raise_baseline(cells, cell, term["run"], habitual_rate(terms, tables.hours, term["key"], hour, NEVER))
                best_run(documents, cells, cell, term["run"], rate, signal)
        if signal["evidence"] > 0:
            term["peak"] = max(term["peak"], signal["evidence"])
            # A term that often bursts, or that belongs to a form, has to do more.
            evidence = max(signal["evidence"] - 0.3 * term["usual"], 0.0) / (1 + (term["usual"] / 15) ** 2)
            if term["count"] > 20 + signal["length"] and term["routine"] > 0:
                evidence -= min(evidence * (1 - np.exp(-6 * term["routine"])), MOST_FORFEIT)
            signal["evidence"] = evidence
            best = max(best, evidence)
    warm_up = SLOW_WARM_UP if record["time"] - documents[0]["time"] >= 2 * DAY else WARM_UP
    return bool(best * (1 + SECOND_WORD) >= bar and gauges["documents"] > warm_up)


@table_kernel
def lead_of(tables: Tables, signals: Records, has_topic: bool) -> int:
    """The strongest signal of the newest document among those that clear the bar, or -1."""
    record = tables.documents[(tables.gauges[0]["documents"] - 1) % KEPT_DOCUMENTS]
    first = second = 0.0
    for place in range(record["words"]):
        evidence = signals[place]["evidence"]
        first, second = max(first, evidence), max(second, min(first, evidence))
    support = SECOND_WORD * min(1.0, 16 / record["words"])  # among many words, one runs high by chance
    lead, best, bar = -1, 1.0, tables.gauges[0]["bar"]
    for place in range(record["terms"]):
        signal = signals[place]
        evidence = signal["evidence"]
        if place < record["words"]:
            evidence += support * (second if evidence == first else evidence)
            if evidence >= bar:
                shared = company(tables.cells, record["cell"], record["words"], place, signal["length"])
                evidence -= min(MOST_FORFEIT, evidence / 2) * max(1 - 2 * shared, 0.0)
        else:
            evidence *= PAIRED
            if has_topic and place == record["terms"] - 1:
                evidence = min(evidence, 2 * first)  # a topic also grows when the model redraws it: a word must agree
        signal["strength"] = evidence / bar
        margin = signal["strength"] / (TURN if 2 * signal["told"] > signal["length"] else 1.0)
        if margin > best:
            lead, best = place, margin
    return lead
