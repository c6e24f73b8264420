"""The memory that requests with documents take together."""

import asyncio
import gzip
import tracemalloc
from zoneinfo import ZoneInfo

import pytest
from fastapi import Request

from app import limits
from app.ingest.bodies import Bodies, StalledError
from app.ingest.items import Posted, read_documents
from store.errors import BusyError, TooLargeError


def request(*pieces, ends=True):
    messages = asyncio.Queue()
    for piece in pieces:
        messages.put_nowait({"type": "http.request", "body": piece, "more_body": True})
    if ends:
        messages.put_nowait({"type": "http.request"})
    return Request({"type": "http", "headers": []}, messages.get)


async def read(bodies, *pieces, ends=True):
    async with bodies.holding(request(*pieces, ends=ends)) as body:
        return body


def test_a_body_is_refused_while_others_fill_the_room_and_a_silent_sender_loses_its_share(monkeypatch):
    monkeypatch.setattr(limits, "HELD_BODY_BYTES", 10)
    monkeypatch.setattr(limits, "BODY_SILENCE_SECONDS", 0.05)

    async def scenario():
        bodies = Bodies()
        silent = asyncio.create_task(read(bodies, b"123456", ends=False))
        await asyncio.sleep(0)
        with pytest.raises(BusyError):
            await read(bodies, b"123", b"45")
        assert await read(bodies, b"12", b"34") == b"1234"
        with pytest.raises(StalledError):
            await silent
        assert await read(bodies, b"1234567890") == b"1234567890"

    asyncio.run(scenario())


def test_zipped_bodies_take_turns_and_small_ones_pass_them():
    async def scenario():
        bodies, opened, finish = Bodies(), [], asyncio.Event()

        async def work(number):
            async with bodies.holding(request(gzip.compress(b"[]"))):
                opened.append(number)
                await finish.wait()

        tasks = [asyncio.create_task(work(number)) for number in range(6)]
        await asyncio.sleep(0)
        assert (await read(bodies, b"[]"), len(opened)) == (b"[]", 4)
        finish.set()
        await asyncio.gather(*tasks)
        assert len(opened) == 6

    asyncio.run(scenario())


def test_a_long_array_is_refused_without_being_built():
    body = b"[" + b"1," * 4_000_000 + b"1]"
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError):
            read_documents(Posted(body, by_line=False, skip_errors=False), ZoneInfo("UTC"))
        assert tracemalloc.get_traced_memory()[1] < 2 * len(body)
    finally:
        tracemalloc.stop()
