"""Turning the window's documents and the topics' profiles into what the model reports."""

from typing import NamedTuple

import numpy as np

from models.arrays import Int32s, Int64s, UInt64s
from models.kernel import inner_kernel, table_kernel
from models.topics.sampler import MOST_COLUMNS
from models.topics.tables import MIXED, Tables
from models.weights import NO_TOPIC, TOTAL, Assignments, Weights, WordTopics

LEAST_SHARE = 0.1
"""A topic with less than this share of a document's topical tokens is left out of its weights."""


class Report(NamedTuple):
    """Assignments being written. `ends[i]` is where row i's weights and words begin; `ends[-1, 0]` counts rows."""

    numbers: Int64s
    ends: Int64s
    topics: Int32s
    amounts: Int32s
    words: UInt64s
    word_slots: Int32s
    word_topics: Int32s


def new_report(documents: int, cells: int) -> Report:
    weights = min(documents + cells, documents * MIXED + MOST_COLUMNS + MIXED)  # a row is written whole, then cut
    return Report(
        np.empty(documents, np.int64),
        np.zeros((documents + 2, 2), np.int64),
        np.empty(weights, np.int32),
        np.empty(weights, np.int32),
        np.empty(cells, np.uint64),
        np.empty(cells, np.int32),
        np.empty(cells, np.int32),
    )


def assignments_of(report: Report) -> Assignments:
    rows = report.ends[-1, 0]
    weights, words = report.ends[rows]
    return Assignments(
        report.numbers[:rows],
        Weights(report.ends[: rows + 1, 0].copy(), report.topics[:weights], report.amounts[:weights]),
        WordTopics(report.ends[: rows + 1, 1].copy(), report.words[:words], report.word_topics[:words]),
    )


@inner_kernel
def _write_mixture(model: Tables, index: int, report: Report, first: int) -> int:
    """Write the topics' shares of the tokens, heaviest first, and return where they end."""
    document, topics, amounts = model.documents[index], report.topics, report.amounts
    stop, held = first, 0
    for at in range(document["start"], document["stop"]):
        cell = model.cells[at]
        if cell["topic"] and cell["span"] == 1:
            topic, to = model.topics[cell["topic"]]["id"], first
            while to < stop and topics[to] != topic:
                to += 1
            if to == stop:
                topics[to], amounts[to] = topic, 0
                stop += 1
            amounts[to] += 1
            held += 1
            while to > first and amounts[to] > amounts[to - 1]:
                topics[to], topics[to - 1] = topics[to - 1], topics[to]
                amounts[to], amounts[to - 1] = amounts[to - 1], amounts[to]
                to -= 1
    least = LEAST_SHARE * held
    while stop > first + MIXED or (stop > first + 1 and amounts[stop - 1] < least):
        stop -= 1
        held -= amounts[stop]
    rest = TOTAL
    for to in range(first + 1, stop):
        amounts[to] = TOTAL * amounts[to] // held
        rest -= amounts[to]
    amounts[first] = rest
    return stop


@inner_kernel
def report_document(model: Tables, index: int, report: Report) -> None:
    """Append a row. Its words are those of the topics in its weights."""
    document, row = model.documents[index], report.ends[-1, 0]
    first, words = report.ends[row, 0], report.ends[row, 1]
    stop = _write_mixture(model, index, report, first) if document["mixed"] else first
    if stop == first:
        report.topics[first], report.amounts[first] = model.topics[document["home"]]["id"], TOTAL
        stop += 1
    for at in range(document["start"], document["stop"]):
        cell = model.cells[at]
        topic, word = model.topics[cell["topic"]]["id"], model.words[cell["word"]]
        if topic != NO_TOPIC and not cell["covered"]:
            for to in range(first, stop):
                if report.topics[to] == topic:
                    report.words[words], report.word_slots[words] = word["id"], cell["word"]
                    report.word_topics[words] = topic
                    words += 1
    report.numbers[row] = document["number"]
    report.ends[row + 1, 0], report.ends[row + 1, 1], report.ends[-1, 0] = stop, words, row + 1


@table_kernel
def find_revised(model: Tables, stop: int, found: Int64s) -> tuple[int, int]:
    """List the documents before `stop` that have news, and mark them as reported. Returns them and their cells."""
    documents = cells = 0
    for index in range(stop):
        document = model.documents[index]
        home = model.topics[document["home"]]["id"]
        if document["changed"] or document["reported"] != home:
            document["changed"], document["reported"] = False, home
            found[documents] = index
            documents += 1
            cells += document["stop"] - document["start"]
    return documents, cells


@table_kernel
def report_documents(model: Tables, indexes: Int64s, report: Report) -> None:
    for place in range(len(indexes)):
        report_document(model, indexes[place], report)
