"""The population server's tools."""

from typing import Any

from socium.home.folder import Home
from socium.population import drawing, samples
from socium.population.importing import PoolImported
from socium.population.pools import PoolInfo, Pools, PoolSummary
from socium.population.raking import Uncovered
from socium.population.roster import DrawReport
from socium.population.targets import BUILT_IN, TargetsInfo
from socium.schema import Record, parse
from socium.servers.base import Server
from socium.workflows.imports import import_people


class PoolList(Record):
    pools: list[PoolInfo]
    samples: dict[str, str]
    built_in_targets: list[TargetsInfo]
    inbox: str


def register(server: Server, home: Home) -> None:
    @server.offer("reads")
    def list_pools() -> PoolList:
        """List the persona pools, the samples that can be imported, and built-in census targets.

        Also gives the inbox: the folder where the person can put files for you to import.
        """
        return PoolList(
            pools=Pools(home).infos(),
            samples=samples.SAMPLES,
            built_in_targets=list(BUILT_IN.values()),
            inbox=str(home.inbox),
        )

    @server.offer("writes")
    def import_pool(
        sample: str | None = None,
        file: str | None = None,
        name: str | None = None,
        id_column: str | None = None,
        weight_column: str | None = None,
        text_columns: list[str] | None = None,
        codebook: str | None = None,
        origin: str | None = None,
        collected: str | None = None,
    ) -> PoolImported:
        """Import people: either `sample` ("ces2016"), or a `file` under a `name`.

        A file is CSV, TSV or Parquet with one row per person, in the inbox or an allowed folder.
        `codebook` is a JSON file: {column: {"values": {code: label}}}. `origin` credits the
        collector, and `collected` (2020-11) is the month that collection ended. Importing under an
        existing name makes a new version of that pool.
        """
        return import_people(
            home,
            file,
            name,
            sample,
            "Give file and name, or only sample.",
            id_column=id_column,
            weight_column=weight_column,
            text_columns=text_columns or (),
            codebook=codebook,
            origin=origin,
            collected=collected,
        )

    @server.offer("reads")
    def describe_pool(pool: str) -> PoolSummary:
        """Give a pool's fields with their levels and counts, for personas, filters and targets."""
        return Pools(home).open(pool).describe()

    @server.offer("writes")
    def draw_population(
        pool: str,
        size: int,
        targets: str | None = None,
        uncovered: Uncovered = "refuse",
        rescale: bool = False,
        where: dict[str, Any] | None = None,
        seed: int = 1,
    ) -> DrawReport:
        """Try a draw: rake a pool to targets, draw agents, and report target against achieved.

        The same arguments as a study's `population` section give the same agents there.
        `targets` is "us-adults" or a file with the columns variable, level, target. `uncovered`
        says what to do where the pool has nobody for a target. `where` narrows the raked pool:
        {"state": ["Ohio", "Iowa"], "age": {"min": 30}}.
        """
        spec = {"pool": pool, "size": size, "targets": targets, "uncovered": uncovered}
        spec |= {"rescale": rescale, "seed": seed}
        return drawing.draw(home, parse(drawing.PopulationSpec, {**spec, "where": where or {}}))[1]
