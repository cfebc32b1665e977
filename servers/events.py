"""The events server's tools."""

from typing import Annotated

from pydantic import Field

from socium.home.folder import Home
from socium.schema import Record
from socium.servers.base import Server
from socium.signals import importing, moments
from socium.signals.importing import SignalsImported
from socium.signals.store import Grade, Readings, SignalStore, Source
from socium.workflows.imports import import_releases


class SourceList(Record):
    sources: list[Source]
    samples: dict[str, str]
    inbox: str


class LatestReadings(Readings):
    earlier_periods_not_shown: int


def register(server: Server, home: Home) -> None:
    @server.offer("reads")
    def list_signals() -> SourceList:
        """List the sources of dated numbers with their series, and the samples to import."""
        sources = SignalStore(home).sources()
        return SourceList(sources=sources, samples=importing.SAMPLES, inbox=str(home.inbox))

    @server.offer("writes")
    def import_signals(
        sample: str | None = None,
        file: str | None = None,
        source: str | None = None,
        grade: Grade = "timestamped",
    ) -> SignalsImported:
        """Import dated releases: either `sample` ("bls-2016"), or a `file` as a named `source`.

        The file has the columns series, period, published_at and value, and lies in the inbox or
        an allowed folder. Its `grade` is vintage if it holds every revision, timestamped if its
        publication dates are real, and lagged if they are assumed.
        """
        usage = "Give file and source, or only sample."
        return import_releases(home, file, source, sample, usage, grade)

    @server.offer("reads")
    def get_signals(
        source: str, series: str, as_of: str, periods: Annotated[int, Field(ge=1, le=500)] = 24
    ) -> LatestReadings:
        """Give the latest periods of a series, as they were publicly known on a date.

        `as_of` is a day (2016-06-01, meaning its end in UTC) or a time. A study's `data` section
        freezes the same view for each of its steps.
        """
        known = SignalStore(home).known(source, series, moments.as_of(as_of))
        return LatestReadings(
            **dict(known) | {"values": known.values[-periods:]},
            earlier_periods_not_shown=max(len(known.values) - periods, 0),
        )
