"""The times of one file, whose day-month order is settled by all its rows together."""

from datetime import UTC, date, datetime, timedelta

from app.reading.records import ReadError, ReadOptions
from app.reading.times import ORDERS, parse_time, readings_by_order, refuse_future
from models.arrays import SECOND


class TimeColumn:
    def __init__(self, options: ReadOptions, unit: str) -> None:
        self._options = options
        self._unit = unit
        now = datetime.now(UTC)
        self._now = int(now.timestamp()) * SECOND
        self._tomorrow: date = (now + timedelta(days=1)).date()
        self._orders = set(ORDERS)
        self._witness = ""

    @property
    def order(self) -> str | None:
        """The order of day, month and year, once the rows so far leave only one."""
        return next(iter(self._orders)) if len(self._orders) == 1 else None

    def must_wait(self, value: object, number: int) -> bool:
        """Learn what `value` shows of the order, and say whether reading it needs more evidence."""
        if self._options.time_format or not (readings := readings_by_order(value)):
            return False
        orders = set(readings)
        if len(orders) > 1 and readings.get("ymd", date.min) > self._tomorrow:
            orders.remove("ymd")  # or nothing could ever tell 31/03/20 from a year-first date
        if not self._orders <= orders:
            witness = f"{value!r} ({self._unit} {number})"
            if self._orders.isdisjoint(orders):
                raise ReadError(
                    f"The dates {self._witness} and {witness} put day and month in different orders. "
                    "Correct the file, or give --time-format dmy or mdy to refuse the other kind."
                )
            self._orders &= orders
            self._witness = witness
        return self.order is None

    def instant(self, value: object) -> int:
        instant = parse_time(value, self._options.zone, self._options.time_format or self.order)
        if instant > self._now and (reasons := refuse_future([value], [instant], self._now)):
            raise ValueError(reasons[0])
        return instant
