"""What a written date means as a moment. When in doubt, publication is later."""

import re
from datetime import UTC, date, datetime, time

from dateutil.relativedelta import relativedelta

from socium.errors import SociumError

_PERIOD = re.compile(r"(\d{4})(?:-Q([1-4])|-(\d\d))?")


def published(text: str) -> datetime:
    """A bare day means its end in UTC; a month, quarter or year, the start of the next."""
    if not (period := _PERIOD.fullmatch(text)):
        return _moment(text)
    year, quarter, month = period.groups()
    last_month = int(quarter) * 3 if quarter else int(month or 12)
    return datetime(int(year), last_month, 1, tzinfo=UTC) + relativedelta(months=1)


def period_start(text: str) -> datetime:
    if not (period := _PERIOD.fullmatch(text)):
        return datetime.combine(_moment(text).date(), time.min, UTC)
    year, quarter, month = period.groups()
    return datetime(int(year), int(quarter) * 3 - 2 if quarter else int(month or 1), 1, tzinfo=UTC)


def as_of(when: str | date) -> datetime:
    """The moment that a reader stands at. A bare day means its end in UTC."""
    text = str(when).strip()
    try:
        if re.match(r"\d{4}-\d\d-\d\d", text):
            return _moment(text)
    except (ValueError, OverflowError):
        pass
    raise SociumError(
        f"Cannot read {text!r} as a moment. Write a day, such as 2016-06-01, "
        "or a time, such as 2016-06-01T08:30-04:00."
    )


def written(moment: datetime) -> str:
    """The inverse of `as_of`: the end of a day reads as that day."""
    moment = moment.astimezone(UTC)
    return moment.date().isoformat() if moment.time() == time.max else moment.isoformat()


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def period_in_words(period: str) -> str:
    if not (found := _PERIOD.fullmatch(period)):
        return day_in_words(period_start(period))
    year, quarter, month = found.groups()
    if quarter:
        return f"quarter {quarter} of {year}"
    return f"{period_start(period):%B %Y}" if month else year


def _moment(text: str) -> datetime:
    if len(text) == len("2016-06-01"):
        return datetime.combine(date.fromisoformat(text), time.max, UTC)
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
