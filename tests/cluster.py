"""A deployment to break, and a sender that behaves as a careful client does."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise

import httpx2 as httpx
import psycopg

from tests.feeds import themed
from tests.servers import COMMAND, PostgresServer, Process, RedisServer, Service, Stream, clean_environment, wait_until


def batches_with_replacements(count, size, seed=0):
    """Each batch rewrites a document of the one before, so that a batch taken twice or out of order would show."""
    documents = themed(count * size, seed=seed)
    batches = [documents[first : first + size] for first in range(0, len(documents), size)]
    for before, batch in pairwise(batches):
        batch.append({**before[0], "text": f"{before[0]['text']} {before[1]['text']}"})
    return batches


def insist(stream, route, body=None, seconds=90):
    """POST until it is acknowledged. Only a refusal that asks for a retry, or a broken connection, is borne."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            reply = stream.request("POST", route, json=body)
            if reply.is_success:
                return
            assert reply.status_code in (429, 503), reply.text
        time.sleep(0.05)
    raise AssertionError(f"POST {route} was not acknowledged in {seconds} s")


def send(stream, batches, pause=0.0):
    for batch in batches:
        insist(stream, "/documents", batch)
        time.sleep(pause)


def send_through(stream, batches, fault):
    """`fault` strikes while the middle third is being sent; the last third follows it."""
    third = len(batches) // 3
    send(stream, batches[:third])
    with ThreadPoolExecutor(1) as sender:
        sending = sender.submit(send, stream, batches[third:-third], 0.02)
        time.sleep(0.1)
        fault()
        sending.result()
    send(stream, batches[-third:])


def results(stream):
    """All that a user can see of a stream, once it has caught up."""
    insist(stream, "/flush")
    return {
        "account": stream.get()["documents"],
        "documents": stream.listing("documents"),
        "topics": stream.listing("topics"),
        "alerts": stream.listing("alerts"),
        "trends": stream.get("/trends", interval="1d"),
    }


class Worker(Process):
    """`name` is known once it has joined."""

    def __init__(self, cluster):
        self._cluster, self.name = cluster, None

    def start(self):
        others = self._cluster.worker_names()
        self.spawn([*COMMAND, "worker"], env=self._cluster.environment, stderr=self._cluster.log)
        known = others | {worker.name for worker in self._cluster.workers}
        (self.name,) = wait_until(lambda: self._cluster.worker_names() - known, 300, [psycopg.OperationalError])
        return self

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)


class Cluster(ExitStack):
    """One API and some workers, which share only a Redis and a PostgreSQL of their own."""

    def __init__(self, folder, workers=2):
        super().__init__()
        self._folder, self.workers = folder, [Worker(self) for _ in range(workers)]
        self.log_path = folder / "workers.jsonl"

    def __enter__(self):
        with ExitStack() as started:
            self.log = started.enter_context(self.log_path.open("a"))
            self.redis, self.postgres = RedisServer(self._folder), PostgresServer()
            started.callback(self.postgres.remove)
            started.callback(self.redis.kill)
            started.callback(lambda: [worker.kill() for worker in self.workers])
            self.database = self.postgres.start().new_database()
            urls = {"TOPICTIDE_REDIS": self.redis.start().url, "TOPICTIDE_DATABASE": self.database}
            self.environment = clean_environment() | urls
            for worker in self.workers:
                worker.start()
            options = "--redis", self.redis.url, "--database", self.database
            self.api = started.enter_context(Service(self._folder / "unused", *options, role="api"))
            self.push(started.pop_all())
        return self

    def stream(self, name=None):
        return Stream(self.api.http, name).put()

    def sql(self, statement, *values):
        with psycopg.connect(self.database, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def before_inserts(self, statement):
        """Meanwhile, PostgreSQL runs this PL/pgSQL statement for each document that a worker stores."""
        self.sql(f"CREATE FUNCTION fault() RETURNS trigger AS $$BEGIN {statement}; RETURN NEW; END$$ LANGUAGE plpgsql")
        self.sql("CREATE TRIGGER fault BEFORE INSERT ON documents FOR EACH ROW EXECUTE FUNCTION fault()")
        try:
            yield
        finally:
            self.sql("DROP FUNCTION fault CASCADE")

    def worker_names(self):
        with suppress(psycopg.errors.UndefinedTable):  # the first worker makes it
            return {name for (name,) in self.sql("SELECT name FROM workers")}
        return set()

    def owner(self, stream):
        """The worker that has just answered for a stream."""

        def holder():
            insist(stream, "/flush")
            ((name,),) = self.sql("SELECT owner FROM streams WHERE name = %s", stream.name)
            return next((worker for worker in self.workers if worker.name == name), None)

        return wait_until(holder)
