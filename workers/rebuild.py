"""Relearning a stream from its stored documents in time order.

A rebuild fills a new generation while queries go on reading the old one, and switches in its last transaction. It
learns twice: first only to see which new topics are the old ones, then again, storing under the matched ids.
"""

from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from models.arrays import Int32s, Int64s
from models.periods import EARLIEST
from models.pipeline import Pipeline
from models.settings import Settings
from models.topic_ids import TopicIds, match_topics, parts_of
from models.weights import Weights
from store.blocks import BLOCK_SIZE, list_blocks, read_parts
from store.checkpoints import write_checkpoint, write_scorer
from store.documents import DocumentTable, Rows
from store.entries import Merge
from store.expired import ExpiredDocuments
from store.leases import Lease
from store.packing import seal
from store.receipts import Outcome, write_receipts
from store.streams import Stream, begin_generation, save_stream
from store.tallies import Netted, Tallies
from store.topics import (
    merge_ends,
    read_spellings,
    read_summaries,
    read_topics,
    redirects,
    users_heirs,
    write_spellings,
    write_topics,
)
from workers.feeding import CHUNK_DOCUMENTS, admit, chunks
from workers.judging import authors_of
from workers.recorder import Recorder

_DOCUMENTS_IN_ONE_STEP = 4 * CHUNK_DOCUMENTS


def rebuild(lease: Lease, settings: Settings, receipts: dict[str, Outcome]) -> Generator[None, None, Pipeline]:
    """Yields between steps, so that other streams get their turn. The receipts commit with the switch."""
    with lease.reading() as (connection, old):
        order = DocumentTable(connection, old.generation).in_time_order()
        known = read_topics(connection, old)
        before = redirects(known)[_leading_topics(connection, old)[order]]
        heirs = {known[heir].reads_as for heir in users_heirs(connection, old) if heir in known}
    seeds = {topic.id: topic.seed_words for topic in known.values() if topic.seed_words}

    after, count, seeded = yield from _rehearse(lease, settings, order, seeds)
    ids = match_topics(before, after, topics=count, last=old.last_topic, fixed=seeded)
    pipeline = Pipeline(settings, ids)
    for words in seeds.values():
        pipeline.seed_topic(words)

    with lease.writing() as (connection, old):
        generation = begin_generation(connection, old)
    new = replace(old, generation=generation, settings=settings, next_document=0, next_event=0, scrub_at=None)
    new = replace(new, out_of_order=0, latest=EARLIEST)
    for pieces in _steps(lease, settings, order):
        with lease.writing() as (connection, old):
            recorder = Recorder(connection, replace(new, revision=old.revision), pipeline)
            for rows in pieces:
                recorder.append(rows)
            recorder.finish(announce=False)
        new = recorder.stream
        yield

    with lease.writing() as (connection, old):
        recorder = Recorder(connection, replace(new, revision=old.revision), pipeline)
        for merge in _merges_again(heirs, ids, before, after):
            recorder.apply(merge)
        recorder.finish(announce=False)
        new = replace(recorder.stream, last_topic=max(recorder.stream.last_topic, ids.last))
        _carry_over(connection, old, new)
        sealed = seal(pipeline.state())
        for _ in range(2):
            write_checkpoint(connection, new, sealed)
        write_scorer(connection, new, pipeline.scorer())
        write_receipts(connection, new.id, receipts)
        save_stream(connection, new)
    return pipeline


def _steps(lease: Lease, settings: Settings, order: Int64s) -> Iterator[list[Rows]]:
    for start in range(0, len(order), _DOCUMENTS_IN_ONE_STEP):
        numbers = order[start : start + _DOCUMENTS_IN_ONE_STEP].tolist()
        with lease.reading() as (connection, old):
            documents = DocumentTable(connection, old.generation).at(numbers)
        pieces = [Rows.of(documents[first:stop]) for first, stop in chunks([each.text for each in documents])]
        yield [replace(rows, authors=authors_of(rows.metadata, settings.author_key)) for rows in pieces]


def _rehearse(
    lease: Lease, settings: Settings, order: Int64s, seeds: dict[int, list[str]]
) -> Generator[None, None, tuple[Int32s, int, dict[int, int]]]:
    """Each document's leading topic in the new model, its number of topics, and the old id of each seeded one."""
    trial, leading, number = Pipeline(settings), np.zeros(len(order), np.int32), 0
    seeded = {new: old for old, words in seeds.items() if (new := trial.seed_topic(words)) is not None}
    merged_into: dict[int, int | None] = dict.fromkeys([0, *seeded])
    for pieces in _steps(lease, settings, order):
        for rows in pieces:
            batch, _ = admit(trial, number, rows)
            number += len(rows)
            if len(batch):
                trial.topics.learn(batch)
        changes = trial.topics.take_changes()
        leading[changes.assignments.numbers] = changes.assignments.weights.leading()
        merged_into |= {topic.id: topic.merged_into for topic in changes.topics}
        yield
    ends = merge_ends(set(merged_into), list(merged_into.items()))
    targets = np.array([ends.get(topic, topic) for topic in range(max(merged_into) + 1)], np.int32)
    return targets[leading], max(merged_into), seeded


def _leading_topics(connection: Connection, stream: Stream) -> Int32s:
    """By document number; 0 for a document without one."""
    leading = np.zeros(stream.next_document, np.int32)
    for info in list_blocks(connection, stream.generation):
        weights = read_parts(connection, stream.generation, Weights, [info.block])[info.block]
        leading[info.block * BLOCK_SIZE :][: len(weights)] = np.maximum(weights.leading(), 0)
    return leading


def _merges_again(heirs: set[int], ids: TopicIds, before: Int32s, after: Int32s) -> list[Merge]:
    """The new model tells apart again what the user had merged."""
    matched = sorted(heir for heir in heirs if ids.internal(heir) is not None)
    return [
        Merge(ids.one(part), heir)
        for heir in matched
        for part in parts_of(heir, before, after)
        if ids.one(part) != heir
    ]


def _moved(starts: Int64s, old: Settings, new: Settings) -> Int64s:
    """The new slices that hold the old ones' middles. By its start, a March in UTC would be February in New York."""
    distinct, places = np.unique(starts, return_inverse=True)
    middles = np.array([sum(old.interval.span(start, old.zone)) // 2 for start in distinct.tolist()], np.int64)
    return new.interval.floor(middles, new.zone)[places]


def _carry_over(connection: Connection, old: Stream, new: Stream) -> None:
    """Keep the counts of expired documents with the topics and spellings that they name, and merged ids' redirects."""
    source = Tallies(connection, old.generation)
    rollup, words = (
        cells._replace(starts=_moved(cells.starts, old.settings, new.settings))
        for cells in (source.rollup(only_expired=True), source.words(only_expired=True))
    )
    Tallies(connection, new.generation).add(Netted.of(rollup, words), expired=True)
    ExpiredDocuments(connection, old.generation).copy_to(new.generation)
    write_spellings(connection, new.generation, read_spellings(connection, old.generation, np.unique(words.items)))

    known, present = read_topics(connection, old), set(read_topics(connection, new))
    needed = present | set(redirects(known)[rollup.topics].tolist())
    carried = [topic.id for topic in known.values() if topic.reads_as in needed and topic.id not in present]
    summaries = [
        replace(
            each,
            status="merged" if known[each.id].merged_into else "dormant",
            split_from=None,
            merged_into=known[each.id].merged_into,
        )
        for each in read_summaries(connection, old.generation, carried)
    ]
    write_topics(connection, new.generation, summaries)
