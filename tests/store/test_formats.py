import json
import tarfile
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from store.errors import FormatError
from store.migrations import FORMAT
from store.storage import Location, Storage
from store.streams import get_stream
from store.tables import metadata
from tests.servers import Service, Stream
from tests.store.formats.make import answers
from workers.recovery import recover


def test_the_migrations_lead_to_the_tables_that_the_code_uses(storage):
    with storage.database.reading() as connection:
        context = MigrationContext.configure(connection)

        assert context.get_current_revision() == str(FORMAT)
        assert compare_metadata(context, metadata) == []


def test_a_newer_database_is_refused(storage, location):
    with storage.database.writing() as connection:
        connection.execute(text(f"UPDATE alembic_version SET version_num = '{FORMAT + 1}'"))

    with pytest.raises(FormatError, match=f"format {FORMAT + 1}.*Upgrade"):
        Storage.open(location)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_data_folder_opens_whole_and_carries_on(tmp_path, version):
    with tarfile.open(Path(__file__).parent / "formats" / f"{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / "answers.json").read_text())
    assert all(expected.values())

    storage = Storage.open(Location(tmp_path))
    with storage.database.reading() as connection:
        assert recover(connection, get_stream(connection, "kept")) is not None  # from a checkpoint, not by a rebuild
    storage.close()

    with Service(tmp_path) as service:
        stream = Stream(service.http, "kept").load([])
        assert answers(stream) == expected
        assert [stream.get("/documents/pending")["topic"]] == expected["named"]
