"""Which columns hold the text, the time, the id and the author."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from datetime import date

from app.document_rows import COLUMNS, METADATA, is_export
from app.reading.records import MOST_COLUMNS, NO_COLUMN, Columns, ReadError, ReadOptions, Row
from app.reading.times import AmbiguousDateError, TimeError, is_time_of_day, parse_time


def _names(listing: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in listing.split(","))


# Where several names are present, the earlier wins. Only between bodies is there no safe preference.
_PLAIN_TEXT = _names("full text, text")
_BODY = _names(
    "body, content, contents, message, description, comment, comments, review, tweet, post, abstract, feedback,"
    "article, selftext, narrative, transcript, paragraph, sentence, texte, texto, inhalt, nachricht, beschreibung"
)
_TITLE = _names("title, headline, subject, summary, short description, titel, betreff, titre, título")
_TIME = _names(
    "timestamp, created at, created, created utc, created on, created date, created time, date created, creation date,"
    "create time, published at, published, publish date, published date, publication date, pub date, pubdate,"
    "posted at, posted, sent at, sent, received at, received, date received, submitted at, submitted, opened at,"
    "opened, date time opened, date opened, datetime, date time, date, time, ts, datum, fecha, uhrzeit, zeit, heure,"
    "hora, day, month, year"
)
_ID = _names(
    "id str, id, uuid, guid, document id, doc id, comment id, message id, review id, tweet id, post id, article id,"
    "issue key, issue id, ticket id, ticket number, case id, case number, complaint id, sys id"
)
_AUTHOR = _names(
    "author, author id, author name, user, user id, username, user name, screen name, user screen name, requester,"
    "requester id, requester email, customer, customer id, customer email, customer name, reporter, sender, from"
)
_USUAL = frozenset(_PLAIN_TEXT + _BODY + _TITLE + _TIME + _ID)


def plain_name(column: str) -> str:
    """One spelling for createdAt, Created At and created_at."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", column))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def familiarity(cells: Iterable[str], options: ReadOptions) -> int:
    """How strongly a row's cells suggest that it is the header."""
    asked = {plain_name(name) for name in (*options.text, *options.time, options.id) if name}
    names = {plain_name(cell) for cell in cells if len(cell) < 200}
    return 4 * len(names & asked) + 2 * len(names & _USUAL) + sum(map(_ends_like_text, names))


def names_text(column: str, options: ReadOptions) -> bool:
    return plain_name(column) in (map(plain_name, options.text) if options.text else _PLAIN_TEXT + _BODY)


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise ReadError(f"It has more than {MOST_COLUMNS:,} columns. Leave out those that are not needed.")


def choose_columns(sample: Sequence[Row], options: ReadOptions) -> Columns:
    """Choose from the names and values of a file's first rows. Raises ReadError where the choice is unclear."""
    columns = list(dict.fromkeys(column for row in sample for column in row))
    check_width(len(columns))
    text = _asked(options.text, columns, "--text") if options.text else _text(columns, sample)
    if not text:
        raise ReadError("Documents need a text. Name its column with --text.")
    others = [column for column in columns if column not in text]
    time = _asked(options.time, columns, "--time") if options.time else _time(others, sample, options)
    ids = _asked([options.id], columns, "--id") if options.id else _having(_ID, others)[:1]
    taken = (*time, *ids, *(COLUMNS if is_export(columns) else ()))
    metadata = tuple(column for column in others if column not in taken)
    if options.metadata:
        metadata = _asked(options.metadata, columns, "--metadata")
    authors = _having(_AUTHOR, [metadata_key(column, metadata) for column in metadata])
    return Columns(text, time, next(iter(ids), None), next(iter(authors), None), metadata)


def metadata_key(column: str, kept: Container[str]) -> str:
    """The column metadata.desk holds the key desk, unless a column desk is kept too."""
    key = column.removeprefix(METADATA)
    return column if key in kept and not key.startswith(METADATA) else key


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:40]) for column in columns[:80]) + (", ..." if len(columns) > 80 else "")


def _having(names: Sequence[str], columns: Sequence[str]) -> tuple[str, ...]:
    found = [column for column in columns if plain_name(column) in names]
    return tuple(sorted(found, key=lambda column: names.index(plain_name(column))))


def _asked(names: Sequence[str], columns: Sequence[str], flag: str) -> tuple[str, ...]:
    chosen: list[str] = []
    for name in names:
        if found := (name,) if name in columns else _having([plain_name(name)], columns):
            chosen.append(found[0])
        elif METADATA + name in columns:
            chosen.append(METADATA + name)
        elif "," in name:
            chosen += _asked(name.split(","), columns, flag)
        elif name != NO_COLUMN:
            raise ReadError(f"There is no column {name!r}. Give {flag} one of {_listed(columns)}.")
    return tuple(chosen)


def _ends_like_text(name: str) -> bool:
    *qualifiers, last = name.split(" ")
    return 0 < len(qualifiers) <= 2 and last in _PLAIN_TEXT + _BODY and qualifiers[0] not in ("num", "n", "is", "has")


def _values(column: str, sample: Sequence[Row]) -> list[object]:
    return [row[column] for row in sample if row.get(column) not in (None, "")]


def _text(names: Sequence[str], sample: Sequence[Row]) -> tuple[str, ...]:
    if plain := _having(_PLAIN_TEXT, names):
        return plain[:1]
    # "comments" is as often a count as a text.
    columns = [name for name in names if not (values := _values(name, sample)) or not all(map(_is_number, values))]
    bodies = _having(_BODY, columns) or tuple(column for column in columns if _ends_like_text(plain_name(column)))
    titles = _having(_TITLE, [column for column in columns if column not in bodies])
    if len(bodies) == 1 and not titles:  # "Ticket Subject" goes with "Ticket Description"
        qualifier = plain_name(bodies[0]).rpartition(" ")[0]
        titles = _having([f"{qualifier} {title}" for title in _TITLE], columns)
    if len(bodies) > 1:
        raise ReadError(
            f"The text could be in any of {_listed(bodies)}. Name one with --text, or repeat it to join them."
        )
    if not bodies and not titles:
        raise ReadError(f"It is unclear which column has the text. Give --text one of {_listed(names)}.")
    return (*titles[:1], *bodies)


def _time(columns: Sequence[str], sample: Sequence[Row], options: ReadOptions) -> tuple[str, ...]:
    values = {column: _values(column, sample) for column in columns}
    filled = [column for column in columns if values[column]]
    named = _having(_TIME, filled)
    clocks = tuple(column for column in named if all(map(is_time_of_day, values[column])))
    parts = _having(["year", "month", "day"], filled)

    def has_dates(column: str) -> bool:
        return 2 * sum(_is_date(value, options) for value in values[column]) > len(values[column])

    def with_clock(column: str) -> tuple[str, ...]:
        return (column,) if any(":" in str(value) for value in values[column]) else (column, *clocks[:1])

    if usual := next((column for column in named if column not in parts and has_dates(column)), None):
        return with_clock(usual)
    # Under another name a number proves nothing, since prices and ids also look like years and epochs.
    dated = [
        column
        for column in filled
        if column not in parts
        and (_has_time_word(column) or not any(map(_is_number, values[column])))
        and has_dates(column)
    ]
    unreadable = [column for column in named if column not in (*parts, *clocks)]
    if len(dated) > 1 or (dated and unreadable):
        raise ReadError(f"The time could be in any of {_listed([*unreadable, *dated])}. Name one with --time.")
    if dated:
        return with_clock(dated[0])
    if part := next(filter(has_dates, reversed(parts)), None):
        return (*parts, *clocks[:1]) if plain_name(part) == "year" else with_clock(part)
    # A usual name with unreadable values is still chosen, so that its rows are refused and not filed under today.
    if chosen := named or _having(_TIME, columns):
        return chosen[:1]
    if likely := [column for column in filled if _has_time_word(column)]:
        raise ReadError(
            f"No dates were recognised in {_listed(likely)}. Name the time column with --time, "
            f"and its form with --time-format, or date every document now with --time {NO_COLUMN}."
        )
    return ()


def _has_time_word(column: str) -> bool:
    return not {"date", "time", "timestamp", "datetime", "epoch", "year"}.isdisjoint(plain_name(column).split())


def _is_number(value: object) -> bool:
    return not isinstance(value, date) and re.fullmatch(r"[-+]?\d+(?:[.,]\d+)?", str(value).strip()) is not None


def _is_date(value: object, options: ReadOptions) -> bool:
    try:
        parse_time(value, options.zone, options.time_format)
    except TimeError as error:
        return isinstance(error, AmbiguousDateError)
    return True
