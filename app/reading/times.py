"""The one time parser, for documents, query ranges and files. Results are microseconds since 1970, UTC.

General date libraries guess: they fill gaps from today's date, drop zone names and pick a day-month order
value by value. Here a value has one reading, or it is refused.
"""

import re
import reprlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from models.arrays import DAY, SECOND
from models.periods import CALENDAR, EPOCH, MICROSECOND

# A time format is one of these names, or a strptime pattern.
ORDERS = ("dmy", "mdy", "ymd")
EPOCH_UNITS = {"epoch": SECOND, "epoch_ms": 1000}

_LONGEST = 100
_REMEDY = "Write it like 2020-03-01 or 2020-03-01T12:00:00Z"
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_MIDNIGHT = datetime.min.time()
_ZONE_HOURS = {
    "z": 0, "ut": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6,
    "pst": -8, "pdt": -7, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11,
}  # fmt: skip
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
_MONTHS = {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for length in (3, 4, None)
    if name[:length] != "jui"  # juin or juillet
}

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:)|\d{8}T\d\d|\d{4}-W\d\d")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_ROUNDED = re.compile(r"\d[.,]\d+e\+?\d+")
_CLOCK = re.compile(
    r"(?:(?<=\d)t|(?<![\d:]))(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?:gmt|utc)? ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?\b(?: ?\(.*\)|\[.*\]| [a-z]{3,4}$)?"
    rf"| ?(?P<zone>{'|'.join(_ZONE_HOURS)})\b)?"
)
_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|at|of|de|um|uhr|à)\b"
    r"|(?<=\d)(?:st|nd|rd|th|er)\b|[-/.,年月日]"
)


class TimeError(ValueError):
    """A value that is not a time, or could be more than one."""

    def __init__(self, value: object, fault: str, remedy: str = _REMEDY) -> None:
        shown = repr(value[:_LONGEST]) if isinstance(value, str) else reprlib.repr(value)
        super().__init__(f"{shown} {fault}. {remedy}.")


class AmbiguousDateError(TimeError):
    """A date such as 03/04/2020, which only its neighbours or its writer can explain."""

    def __init__(self, value: object, orders: Sequence[str]) -> None:
        formats = " or ".join(f"--time-format {order}" for order in orders)
        super().__init__(
            value, "is ambiguous: the order of day and month is unknown", f"{_REMEDY}, or load with {formats}"
        )


def parse_time(value: object, zone: ZoneInfo, time_format: str | None = None) -> int:
    """The instant that `value` names. One without a zone is in `zone`; a year, month or day means its start."""
    try:
        instant = _instant(value, zone, time_format)
    except TimeError:
        raise
    except (ValueError, ArithmeticError):
        expected = f"a date in the format {time_format}" if time_format else "a date or time"
        raise TimeError(value, f"is not {expected}") from None
    if not CALENDAR.start <= instant < CALENDAR.stop:
        raise TimeError(value, "is outside the years 1 to 9999")
    return instant


def parse_times(values: Sequence[object], zone: ZoneInfo) -> tuple[list[int | None], dict[int, str]]:
    """`parse_time` of each value, and the reasons for refusals by index. None, and a refused value, give None."""
    if usual := _rfc_3339(values):
        return usual, {}
    instants: list[int | None] = [None] * len(values)
    reasons = {}
    for index, value in enumerate(values):
        if value is not None:
            try:
                instants[index] = parse_time(value, zone)
            except TimeError as error:
                reasons[index] = str(error)
    return instants, reasons


def refuse_future(values: Sequence[object], instants: Sequence[int | None], now: int) -> dict[int, str]:
    """Reasons, by index, to refuse the documents dated more than a day after `now`."""
    horizon = now + DAY
    if max(filter(None, instants), default=0) <= horizon:
        return {}
    return {
        index: str(TimeError(values[index], f"is in the future ({format_time(instant)})", "Correct the date"))
        for index, instant in enumerate(instants)
        if instant is not None and instant > horizon
    }


def is_time_of_day(value: object) -> bool:
    """Whether this is a time with no date, such as 9:30 PM."""
    return _CLOCK.fullmatch(_tidy(str(value))) is not None


def format_time(instant: int) -> str:
    """RFC 3339, in UTC."""
    return (EPOCH + instant * MICROSECOND).isoformat().replace("+00:00", "Z")


def check_time_format(time_format: str) -> None:
    """Raise TimeError unless this is a format's name, or a strptime pattern that has a year."""
    if time_format in ORDERS or time_format in EPOCH_UNITS:
        return
    with suppress(ValueError, re.error):
        sample = datetime(2020, 3, 1, tzinfo=UTC)
        if _strptime(sample.strftime(time_format), time_format).year == sample.year:
            return
    names = ", ".join([*ORDERS, *EPOCH_UNITS])
    raise TimeError(time_format, "is not a time format", f"Use {names}, or a pattern such as '%d.%m.%Y %H:%M'")


def readings_by_order(value: object) -> Mapping[str, date]:
    """The real days that three numbers, not led by a full year, name in the ORDERS. Empty for any other value."""
    if not isinstance(value, str) or len(value) > _LONGEST or _ISO.match(value):
        return {}
    return _readings(" ".join(_CLOCK.sub(" ", _tidy(value), count=1).split()))


def _rfc_3339(values: Sequence[Any]) -> list[int | None] | None:
    """The usual batch, in which every value is an ISO time with an offset, without a call per value."""
    try:
        instants: list[Any] = [(moment - EPOCH) // MICROSECOND for moment in map(datetime.fromisoformat, values)]
        return instants if min(instants) in CALENDAR and max(instants) in CALENDAR else None
    except (TypeError, ValueError):
        return None


def _instant(value: object, zone: ZoneInfo, time_format: str | None) -> int:
    if isinstance(value, datetime):
        return _microseconds(value, zone)
    if isinstance(value, date):
        return _microseconds(datetime.combine(value, _MIDNIGHT), zone)
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        raise ValueError
    text = format(value, "f") if isinstance(value, float) and value >= 1e16 else str(value).strip()
    if len(text) > _LONGEST:
        raise ValueError
    if time_format in EPOCH_UNITS:
        if not _NUMBER.fullmatch(text):
            raise ValueError
        return round(Decimal(text) * EPOCH_UNITS[time_format])
    if time_format and time_format not in ORDERS:
        return _microseconds(_strptime(text, time_format), zone)
    if _ISO.match(text):
        try:
            return _microseconds(datetime.fromisoformat(text), zone)
        except ValueError:
            pass  # it may have a zone's name, "PM" or a leap second
    if _NUMBER.fullmatch(text):
        return _from_number(text, zone)
    return _from_words(text, zone, time_format)


def _microseconds(moment: datetime, zone: tzinfo) -> int:
    return ((moment if moment.tzinfo else moment.replace(tzinfo=zone)) - EPOCH) // MICROSECOND


def _strptime(text: str, pattern: str) -> datetime:
    return datetime.strptime(text, pattern)  # noqa: DTZ007 (the caller supplies the zone)


def _from_number(text: str, zone: ZoneInfo) -> int:
    """The number of digits tells the kind, since the kinds' likely ranges do not overlap."""
    number = Decimal(text)
    digits = len(text.removeprefix("-").partition(".")[0])
    if number > 0 and digits == 5:
        days = timedelta(seconds=round(number * 86_400))
        return _microseconds(datetime.combine(_SPREADSHEET_EPOCH, _MIDNIGHT) + days, zone)
    if number > 0 and number == int(number) and digits in (4, 6, 8, 12, 14):
        month, day, hour, minute, second = (int(text[at : at + 2]) if at < digits else 0 for at in range(4, 14, 2))
        month, day = month if digits > 4 else 1, day if digits > 6 else 1
        try:
            moment = datetime(int(text[:4]), month, day, hour, minute, second, tzinfo=zone)
        except ValueError:
            if digits != 12:
                raise
        else:
            if digits != 12:
                return _microseconds(moment, zone)
            if 1900 <= moment.year < 2100:
                remedy = f"{_REMEDY}, or load with --time-format %Y%m%d%H%M or --time-format epoch_ms"
                raise TimeError(text, "is ambiguous: it may be a date and time, or epoch milliseconds", remedy)
    for lengths, unit in (((9, 10), SECOND), ((12, 13), 1000), ((15, 16), 1), ((18, 19), Decimal("0.001"))):
        if digits in lengths:
            return round(number * unit)
    remedy = f"{_REMEDY}, or load with --time-format epoch or epoch_ms"
    raise TimeError(text, "is not a year, a date or a likely epoch time", remedy)


def _tidy(text: str) -> str:
    return " ".join(text.lower().split())


def _from_words(value: str, zone: tzinfo, order: str | None) -> int:
    text, elapsed = _tidy(value), timedelta()
    if _ROUNDED.fullmatch(text):
        raise TimeError(value, "has been rounded by a spreadsheet", "Export the column again with all its digits")
    if clock := _CLOCK.search(text):
        text = f"{text[: clock.start()]} {text[clock.end() :]}"
        elapsed, zone = _time_of_day(clock), _zone(clock) or zone
    if readings := _readings(text):
        if order is None and len(set(readings.values())) > 1:
            raise AmbiguousDateError(value, list(readings))
        if order is not None and order not in readings:
            raise ValueError
        day = readings[order or next(iter(readings))]
    else:
        day = _plain_date(text, order)
    return _microseconds(datetime.combine(day, _MIDNIGHT) + elapsed, zone)


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    second = float((clock["second"] or "0").replace(",", "."))
    if clock["half"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + 12 * (clock["half"] == "p")
    if (hour, minute, second) > (24, 0, 0) or minute > 59 or second >= 61:
        raise ValueError
    return timedelta(hours=hour, minutes=minute, seconds=second)


def _zone(clock: re.Match[str]) -> tzinfo | None:
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return timezone(-offset if clock["sign"] == "-" else offset)
    return timezone(timedelta(hours=_ZONE_HOURS[clock["zone"]])) if clock["zone"] else None


def _year(digits: str) -> int:
    if len(digits) == 2:
        return _strptime(digits, "%y").year
    if len(digits) != 4:
        raise ValueError
    return int(digits)


@lru_cache(maxsize=4096)
def _readings(text: str) -> dict[str, date]:
    """The day that three numbers name in each order that gives a real one."""
    parts = _FILLER.sub(" ", text).split()
    if len(parts) != 3 or len(parts[0]) > 2 or not all(part.isdecimal() for part in parts):
        return {}
    readings = {}
    for order in ORDERS:
        fields = dict(zip(order, parts, strict=True))
        with suppress(ValueError, OverflowError):
            readings[order] = date(_year(fields["y"]), int(fields["m"]), int(fields["d"]))
    # Those who put a short year first pad the month, and do not write with dots.
    if "ymd" in readings and ("." in text or len(parts[1]) == 1 or len(parts[2]) != 2):
        del readings["ymd"]
    return readings


@lru_cache(maxsize=4096)
def _plain_date(text: str, order: str | None) -> date:
    """A date whose parts explain themselves: by a month's name, or by the place of a four-digit year."""
    parts = re.findall(r"\d+|[^\s\d]+", _FILLER.sub(" ", text))
    numbers = [part for part in parts if part.isdecimal()]
    match [_MONTHS.get(part, 0) for part in parts if not part.isdecimal()], numbers:
        case [], [year, month, day] if len(year) == 4:
            return date(int(year), int(month), int(day))
        case [], [year, month] if len(year) == 4:
            return date(int(year), int(month), 1)
        case [], [month, year] if len(year) == 4:
            return date(int(year), int(month), 1)
        case [], [year] if len(year) == 4 and "年" in text:
            return date(int(year), 1, 1)
        case [], [compact] if len(compact) == 8:
            return date.fromisoformat(compact)
        case [named], [year] if len(year) == 4:
            return date(int(year), named, 1)
        case [named], [year, day] if len(year) == 4 or (order == "ymd" and len(day) <= 2):
            return date(_year(year), named, int(day))
        case [named], [day, year]:
            return date(_year(year), named, int(day))
    raise ValueError
