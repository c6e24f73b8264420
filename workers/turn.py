"""One turn of a stream: entries from the head of its inbox, judged and committed together."""

import logging
import time

import msgspec
from sqlalchemy import Connection

from models.pipeline import Pipeline
from models.settings import Settings
from models.weights import NO_TOPIC
from store import entries
from store.entries import Command, Documents, Entry, decode_entry
from store.errors import ConflictError, InvalidError, NotFoundError
from store.log.interface import Log, Logged
from store.receipts import Outcome, keep_unreadable, read_receipts, write_receipts
from store.streams import Stream
from store.topics import edit_topic, get_topic, read_topics
from workers.feeding import CHUNK_DOCUMENTS, chunks, configured
from workers.judging import SET_ASIDE, Incoming
from workers.recorder import Recorder
from workers.trouble import Trouble

# Long enough for many batches to share a commit, short enough for alerts and for other streams.
_SECONDS = 0.4
_SECONDS_ALONE = 1.2  # with a backlog, while no other stream waits
_SECONDS_FOR_ONE_READ = 1.0  # its entries may each be a large batch
_ENTRIES_IN_ONE_READ = 8
_logger = logging.getLogger("topictide.worker")


class Turn:
    def __init__(self, connection: Connection, stream: Stream, pipeline: Pipeline, trouble: Trouble) -> None:
        self.recorder = Recorder(connection, stream, pipeline)
        self.positions: list[str] = []
        """The entries to delete from the log once the turn has committed."""
        self.last_command: Command | None = None
        self.rebuild: tuple[Logged, Entry, Settings] | None = None
        """The next entry, if it asks for a rebuild."""
        self._connection = connection
        self._trouble = trouble
        self._outcomes: dict[str, Outcome] = {}
        self._incoming = Incoming.none()

    def run(self, log: Log) -> bool:
        """Take entries until the inbox is empty, the time is up or someone waits. Says whether any topic changed."""
        stream, began = self.recorder.stream.id, time.monotonic()
        while (spent := time.monotonic() - began) < _SECONDS or (spent < _SECONDS_ALONE and self._is_behind_alone(log)):
            logged = log.read(stream, _ENTRIES_IN_ONE_READ, self.positions[-1] if self.positions else None)
            if logged:
                if not self._take_all(logged):
                    break
            elif self._incoming.ids:
                self._pass_on()
            elif self.recorder.feeder.busy:
                time.sleep(0.001)
            else:
                break
        self._pass_on()
        write_receipts(self._connection, stream, self._outcomes)
        return self.recorder.finish(announce=True)

    def _is_behind_alone(self, log: Log) -> bool:
        stream = self.recorder.stream.id
        return log.waiting() == [stream] and log.backlog(stream).documents > CHUNK_DOCUMENTS

    def _take_all(self, logged: list[Logged]) -> bool:
        """Says whether the turn may go on."""
        deadline = time.monotonic() + _SECONDS_FOR_ONE_READ
        decoded = [_decoded(each.payload) for each in logged]
        done = read_receipts(self._connection, self.recorder.stream.id, [entry.batch for entry in decoded if entry])
        for each, entry in zip(logged, decoded, strict=True):
            if entry is None:
                _logger.error("An entry cannot be read, and is set aside.", extra={"stream": self.recorder.stream.name})
                keep_unreadable(self._connection, self.recorder.stream.id, each.payload)
                self.positions.append(each.position)
            elif entry.batch in done or entry.batch in self._outcomes:
                self.positions.append(each.position)
            elif not self._take(each, entry) or self._trouble.careful or time.monotonic() > deadline:
                return False
        return True

    def _take(self, logged: Logged, entry: Entry) -> bool:
        body = entry.body
        # These go by what is stored, which the entries before them change only at the end of a turn.
        if isinstance(body, entries.Expire | entries.Merge) and self._outcomes:
            return False
        if (settings := self._rebuilds_with(entry)) is not None:
            self.rebuild = logged, entry, settings
            return False
        self.positions.append(logged.position)
        self._outcomes[entry.batch] = None
        if self._trouble.careful:
            self._trouble.suspect = entry.batch, None
        if isinstance(body, Documents):
            self._receive(entry, body)
            return True
        self._pass_on()
        self.last_command = body
        if self._trouble.condemns(entry.batch):
            self._outcomes[entry.batch] = {"status": 500, "detail": "The worker failed on this. Its log says where."}
            return False
        try:
            self._outcomes[entry.batch] = self._obey(body)
        except (NotFoundError, ConflictError, InvalidError) as refusal:
            self._outcomes[entry.batch] = {"status": refusal.status, "detail": str(refusal)}
        return isinstance(body, entries.Delete | entries.Tick)

    def _rebuilds_with(self, entry: Entry) -> Settings | None:
        settings = self.recorder.stream.settings
        if self._trouble.condemns(entry.batch):
            return None
        if isinstance(entry.body, entries.Configure):
            changed = configured(settings, entry.body)
            return changed if settings.needs_rebuild_for(changed) else None
        return settings if isinstance(entry.body, entries.Rebuild) else None

    def _receive(self, entry: Entry, body: Documents) -> None:
        size, trouble = len(body.ids), self._trouble
        incoming = Incoming(body.ids, body.texts, body.times, body.metadata, [entry.received] * size, [None] * size)
        if not trouble.has_failed(entry.batch):
            for gathered, more in zip(self._incoming, incoming, strict=True):
                gathered.extend(more)  # type: ignore[attr-defined]
            if len(self._incoming.ids) >= CHUNK_DOCUMENTS // 4:
                self._pass_on()
            return
        for place in range(size):
            trouble.suspect = entry.batch, place
            if trouble.condemns(entry.batch, place):
                _logger.error(
                    "A document is set aside.", extra={"stream": self.recorder.stream.name, "batch": entry.batch}
                )
                incoming.taught[place] = SET_ASIDE
            self.recorder.receive(incoming.part(place, place + 1))
            self.recorder.feeder.at_rest()
        trouble.suspect = entry.batch, None

    def _pass_on(self) -> None:
        incoming, self._incoming = self._incoming, Incoming.none()
        for first, stop in chunks(incoming.texts):
            self.recorder.receive(incoming.part(first, stop))

    def _obey(self, command: Command) -> Outcome:
        match command:
            case entries.Delete():
                if not self.recorder.delete(command.id):
                    raise NotFoundError(f"This stream has no document with the id {command.id!r}.")
            case entries.Expire():
                self.recorder.expire(command.before)
            case entries.Merge():
                return self._merge(command)
            case entries.Seed():
                return self._seed(command)
            case entries.Tick() | entries.Configure():
                self.recorder.apply(command)
        return None

    def _merge(self, command: entries.Merge) -> Outcome:
        stream = self.recorder.stream
        known = read_topics(self._connection, stream)
        source, target = (get_topic(known, topic) for topic in (command.source, command.target))
        if NO_TOPIC in (source.id, target.id):
            raise InvalidError("Topic 0 holds the documents with no clear topic, and cannot be merged. Mute the other.")
        if source.id == target.id:
            raise InvalidError(f"Topic {source.id} cannot be merged into itself. Name another topic in `into`.")
        heir = target.reads_as
        if source.reads_as != heir:
            if source.merged_into is not None:
                raise ConflictError(f"Topic {source.id} is already part of topic {source.merged_into}. Merge that one.")
            self.recorder.apply(entries.Merge(source.id, heir))
            edit_topic(self._connection, stream, source.id, merged_into=heir)
        return {"topic": heir}

    def _seed(self, command: entries.Seed) -> Outcome:
        topic = self.recorder.apply(command)
        if topic is None:
            raise InvalidError(f"None of {command.words[:5]} can be a topic word. Give words that are not stop words.")
        edit_topic(self._connection, self.recorder.stream, topic, seed_words=command.words)
        return {"topic": topic}


def _decoded(payload: bytes) -> Entry | None:
    try:
        entry: Entry = decode_entry(payload)
    except msgspec.DecodeError:
        return None
    return entry
