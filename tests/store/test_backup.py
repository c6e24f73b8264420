import io
import stat
import threading

import pytest
import zstandard

from store import backup, entries
from store.backup import back_up, restore
from store.errors import ConflictError, FormatError, InvalidError
from store.keys import create_key, list_keys
from store.storage import Location, Storage
from store.streams import list_streams
from tests.cluster import batches_with_replacements
from tests.feeds import themed
from tests.servers import topictide
from tests.workers.harness import Bench


@pytest.fixture
def folder(tmp_path):
    opened = Storage.open(Location(tmp_path / "folder"))
    yield opened
    opened.close()


def archive_of(storage):
    back_up(storage, archive := io.BytesIO())
    return archive.getvalue()


def keys_of(storage):
    with storage.database.reading() as connection:
        return list_keys(connection)


@pytest.mark.parametrize("direction", ["from a folder", "to a folder"])
def test_a_restored_stream_carries_on_as_the_original_does(storage, folder, direction):
    source, target = (folder, storage) if direction == "from a folder" else (storage, folder)
    documents = themed(1500)
    original = Bench(source).post(documents[:700])
    original.queue(documents[700:1000])
    with source.database.writing() as connection:
        create_key(connection, ["read"])

    restore(target, io.BytesIO(archive_of(source)))

    original.post(documents[1000:]).runner.save()
    restored = Bench(target)
    assert target.log.backlog(restored.id).documents == 300
    restored.post(documents[1000:]).runner.save()
    assert restored.results() == original.results()
    assert keys_of(target) == keys_of(source)
    assert Bench(target, "new").post(documents[:10]).stream.generation > restored.stream.generation


def test_a_backup_taken_while_the_worker_runs_holds_all_that_was_acknowledged(storage, tmp_path):
    bench, batches, archives = Bench(storage), batches_with_replacements(40, 50), []
    for batch in batches:
        bench.queue(batch)
        entries.send(storage.log, bench.id, entries.Flush())  # which ends a turn
    working = threading.Thread(target=bench.drain)
    working.start()
    while working.is_alive() or not archives:
        archives.append(archive_of(storage))

    for number in {0, len(archives) // 2, len(archives) - 1}:
        copy = Storage.open(Location(tmp_path / f"copy{number}"))
        restore(copy, io.BytesIO(archives[number]))
        (restored := Bench(copy)).drain()
        assert (restored.results(), restored.stream.replaced) == (bench.results(), 39)
        copy.close()


def test_a_damaged_archive_restores_nothing(storage, folder):
    bench = Bench(folder).post(themed(100))
    bench.queue(themed(5, prefix="pending"))
    whole = archive_of(folder)
    plain = zstandard.ZstdDecompressor().stream_reader(whole).read()
    altered = zstandard.compress(plain.replace(b"d000042", b"d000043"))

    for damaged in (b"", b"id,text\n", whole[: len(whole) // 2], altered, zstandard.compress(plain[:-19])):
        with pytest.raises(InvalidError, match="Nothing was restored"):
            restore(storage, io.BytesIO(damaged))

    with storage.database.reading() as connection:
        assert list_streams(connection) == []
    assert storage.log.read(bench.id, 1) == []


def test_a_restore_overwrites_nothing(storage, folder):
    Bench(storage, "kept")

    with pytest.raises(ConflictError, match="never overwrites"):
        restore(storage, io.BytesIO(archive_of(folder)))


@pytest.mark.parametrize("version", ["ARCHIVE_FORMAT", "FORMAT"])
def test_a_newer_format_is_refused(folder, monkeypatch, version):
    with monkeypatch.context() as newer:
        newer.setattr(backup, version, getattr(backup, version) + 1)
        archive = archive_of(folder)

    with pytest.raises(FormatError, match="newer release"):
        restore(folder, io.BytesIO(archive))


def test_the_commands_use_files_and_pipes(folder, tmp_path):
    Bench(folder).post(themed(100))
    file, data = tmp_path / "monday.backup", ("--data", tmp_path / "folder")

    assert "documents 100" in topictide("backup", file, *data).stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "already exists" in topictide("backup", file, *data).stderr
    assert "documents 100" in topictide("restore", file, "--data", tmp_path / "copy").stderr
    piped = topictide("backup", "-", *data, text=False).stdout
    assert b"documents 100" in topictide("restore", "-", "--data", tmp_path / "piped", input=piped, text=False).stderr
