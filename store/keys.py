"""Bearer keys. Only their digests are stored."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, func, insert, select, update

from models.periods import now
from store.errors import NotFoundError
from store.tables.keys import keys


@dataclass(frozen=True)
class Key:
    id: str
    digest: str
    name: str
    scopes: frozenset[str]
    stream_name: str | None
    """The one stream that it opens, or None for all."""
    created_at: int
    revoked_at: int | None


def digest_of(token: str) -> str:
    """A token has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode()).hexdigest()


def create_key(connection: Connection, scopes: Iterable[str], stream_name: str | None = None, name: str = "") -> str:
    """Returns the token, `tt_<id>_<secret>`, which cannot be had again."""
    identifier = secrets.token_hex(4)
    token = f"tt_{identifier}_{secrets.token_hex(32)}"
    values = {"id": identifier, "digest": digest_of(token), "name": name, "scopes": ",".join(sorted(set(scopes)))}
    connection.execute(insert(keys).values(**values, stream_name=stream_name, created_at=now()))
    return token


def list_keys(connection: Connection) -> list[Key]:
    """Oldest first, revoked ones included."""
    rows = connection.execute(select(keys).order_by(keys.c.created_at)).mappings()
    return [Key(**{**row, "scopes": frozenset(row["scopes"].split(","))}) for row in rows]


def revoke_key(connection: Connection, id_or_token: str) -> str:
    """Returns the key's id."""
    identifier = id_or_token.strip().removeprefix("tt_").partition("_")[0]
    revoking = update(keys).where(keys.c.id == identifier).values(revoked_at=func.coalesce(keys.c.revoked_at, now()))
    if not connection.execute(revoking).rowcount:
        raise NotFoundError(f"No key has the id {identifier[:16]!r}. `topictide keys list` shows the ids.")
    return identifier
