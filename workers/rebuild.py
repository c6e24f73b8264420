"""Relearning a stream from its stored documents in time order.

A rebuild fills a new generation while queries go on reading the old one, and switches in its last transaction. It
learns twice: first only to see which new topics are the old ones, then again, storing under the matched ids.
"""

from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from models.arrays import Int32s, Int64s
from models.findings import TopicSummary
from models.pipeline import Pipeline
from models.settings import Settings
from models.topic_ids import TopicIds, match_topics
from models.weights import Weights
from store.blocks import BLOCK_SIZE, list_blocks, read_parts
from store.checkpoints import write_checkpoint, write_scorer
from store.documents import DocumentTable, Rows
from store.leases import Lease
from store.packing import seal
from store.receipts import Outcome, write_receipts
from store.streams import Stream, begin_generation, save_stream
from store.tallies import Tallies
from store.topics import read_spellings, read_summaries, read_topics, users_merges, write_spellings, write_topics
from workers.feeding import CHUNK_DOCUMENTS, admit, chunks
from workers.judging import authors_of
from workers.recorder import Recorder

_DOCUMENTS_IN_ONE_STEP = 4 * CHUNK_DOCUMENTS


def rebuild(lease: Lease, settings: Settings, receipts: dict[str, Outcome]) -> Generator[None, None, Pipeline]:
    """Yields between steps, so that other streams get their turn. The receipts commit with the switch."""
    with lease.reading() as (connection, old):
        order = DocumentTable(connection, old.generation).in_time_order()
        before = _leading_topics(connection, old)[order]
        seeds = {topic.id: topic.seed_words for topic in read_topics(connection, old).values() if topic.seed_words}
    ids = yield from _match(lease, settings, order, before, seeds, old.last_topic)

    pipeline = Pipeline(settings, ids)
    for words in seeds.values():
        pipeline.seed_topic(words)
    with lease.writing() as (connection, old):
        generation = begin_generation(connection, old)
    new = replace(old, generation=generation, settings=settings, next_document=0, next_event=0, scrub_at=None)
    for pieces in _steps(lease, settings, order):
        with lease.writing() as (connection, old):
            recorder = Recorder(connection, replace(new, revision=old.revision), pipeline)
            for rows in pieces:
                recorder.append(rows)
            recorder.finish(announce=False)
        new = recorder.stream
        yield

    sealed = seal(pipeline.state())
    with lease.writing() as (connection, old):
        new = replace(new, revision=old.revision, last_topic=max(new.last_topic, ids.last))
        _carry_expired(connection, old, new)
        for _ in range(2):
            write_checkpoint(connection, new, sealed)
        write_scorer(connection, new, pipeline.scorer())
        write_receipts(connection, new.id, receipts)
        save_stream(connection, new)
    return pipeline


def _steps(lease: Lease, settings: Settings, order: Int64s) -> Iterator[list[Rows]]:
    """The documents in order, in at least one step."""
    for start in range(0, max(len(order), 1), _DOCUMENTS_IN_ONE_STEP):
        with lease.reading() as (connection, old):
            documents = DocumentTable(connection, old.generation).at(
                order[start : start + _DOCUMENTS_IN_ONE_STEP].tolist()
            )
        pieces = [Rows.of(documents[first:stop]) for first, stop in chunks([each.text for each in documents])]
        yield [replace(rows, authors=authors_of(rows.metadata, settings.author_key)) for rows in pieces]


def _match(
    lease: Lease, settings: Settings, order: Int64s, before: Int32s, seeds: dict[int, list[str]], last: int
) -> Generator[None, None, TopicIds]:
    trial, after, number = Pipeline(settings), np.full(len(order), -1, np.int32), 0
    seeded = {trial.seed_topic(words): topic for topic, words in seeds.items()}
    summaries: dict[int, TopicSummary] = {}
    for pieces in _steps(lease, settings, order):
        for rows in pieces:
            batch, _ = admit(trial, number, rows)
            number += len(rows)
            if len(batch):
                trial.topics.learn(batch)
        changes = trial.topics.take_changes()
        after[changes.assignments.numbers] = changes.assignments.weights.leading()
        summaries |= {topic.id: topic for topic in changes.topics}
        yield
    fixed = {new: old for new, old in seeded.items() if new is not None}
    after = _after_merges(after, {topic.id: topic.merged_into for topic in summaries.values()})
    return match_topics(before, after, topics=max(summaries, default=0), last=last, fixed=fixed)


def _leading_topics(connection: Connection, stream: Stream) -> Int32s:
    """By document number. The user's merges are not followed, so that each merged part can keep its redirect."""
    leading = np.full(stream.next_document, -1, np.int32)
    for info in list_blocks(connection, stream.generation):
        weights = read_parts(connection, stream.generation, Weights, [info.block])[info.block]
        leading[info.block * BLOCK_SIZE :][: len(weights)] = weights.leading()
    by_user = users_merges(connection, stream)
    summaries = read_summaries(connection, stream.generation)
    return _after_merges(leading, {topic.id: topic.merged_into for topic in summaries if topic.id not in by_user})


def _after_merges(leading: Int32s, merged_into: dict[int, int | None]) -> Int32s:
    targets = np.arange(max([*merged_into, int(leading.max(initial=0))]) + 1, dtype=np.int32)
    for topic, target in merged_into.items():
        targets[topic] = target or topic
    for _ in range(len(targets).bit_length()):
        targets = targets[targets]
    return np.where(leading < 0, leading, targets[leading])


def _carry_expired(connection: Connection, old: Stream, new: Stream) -> None:
    """Keep the counts of documents that retention removed, and the topics and spellings that they name."""
    source = Tallies(connection, old.generation)
    rollup, words = (
        cells._replace(starts=new.settings.interval.floor(cells.starts, new.settings.zone))
        for cells in (source.rollup(only_expired=True), source.words(only_expired=True))
    )
    Tallies(connection, new.generation).add(rollup, words, expired=True)
    write_spellings(connection, new.generation, read_spellings(connection, old.generation, np.unique(words.items)))
    summaries = {topic.id: topic for topic in read_summaries(connection, old.generation)}
    present = set(read_topics(connection, new))
    wanted = np.unique(rollup.topics).tolist()
    carried = []
    while wanted:
        topic = summaries[wanted.pop()]
        if topic.id not in present:
            present.add(topic.id)
            carried.append(replace(topic, status="merged" if topic.merged_into else "dormant", split_from=None))
            wanted += [topic.merged_into] if topic.merged_into else []
    write_topics(connection, new.generation, carried)
