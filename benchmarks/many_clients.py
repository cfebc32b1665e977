"""Twenty MCP clients work on one home at once. No call may fail, and no edit may be lost.

Some share one HTTP server and the others each have a stdio server; half speak the older protocol.
All work without a pause, on studies of their own and on one study, pool and source that they share.
The model is the tests' stand-in for vLLM.
"""

import argparse
import asyncio
import itertools
import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from socium.assistant.connection import connect
from socium.home.folder import Home
from socium.llm.models import add_model
from socium.population.importing import import_file
from socium.population.pools import Pools
from socium.signals.store import SignalStore
from socium.study_state import editing
from socium.study_state.tree import Tree
from socium.workflows import audit, history

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.assistant import over_http, yes
from support.studies import SOCIUM, asking, made_up_people, town
from support.vllm import MODEL, FakeVllm

SHARED, AGENTS, STEPS = "shared", 200, 3
RULE = town(population={"size": AGENTS}, run={"steps": STEPS})
POLL = asking(size=AGENTS, steps=STEPS)
AGAIN = re.compile("The form has no answer yet|The checkpoint changed while")
COUNT = "SELECT count(*) FROM panel"


@dataclass
class Tally:
    seconds: dict = field(default_factory=lambda: defaultdict(list))
    counts: Counter = field(default_factory=Counter)
    errors: list = field(default_factory=list)
    edits: list = field(default_factory=list)
    """Each that was acknowledged: its study, its version, the version before, and what it set."""
    series: list = field(default_factory=list)
    pools: list = field(default_factory=list)
    numbers: itertools.count = field(default_factory=lambda: itertools.count(1))


class Refused(Exception):
    """The call is tallied, and what was to follow it is left out."""


class Researcher:
    def __init__(self, client, home, tally, seed):
        self.client, self.home, self.tally, self.luck = client, home, tally, random.Random(seed)
        self.study, self.current, self.is_poll = None, None, seed % 4 < 2

    async def call(self, tool, **arguments):
        while True:
            began = time.perf_counter()
            try:
                result = await self.client.call_tool(tool, arguments)
            except MCPError as error:
                self.expect(False, f"{tool}: {error!r}")
            finally:
                self.tally.seconds[tool].append(time.perf_counter() - began)
            if not result.is_error:
                return result.structured_content
            said = result.content[0].text
            if "This is stale" in said and arguments["study"] == SHARED:
                self.tally.counts["refused as stale"] += 1
                raise Refused
            self.expect("still going on" in said, f"{tool} {arguments}: {said}")
            self.tally.counts["told to call again"] += 1

    def expect(self, holds, fault):
        if not holds:
            self.tally.errors.append(fault)
            raise Refused

    async def work(self, end):
        own = [self.create, self.edit, self.branch, self.roll_back, self.run_own, self.look]
        shared = [self.edit_shared, self.edit_shared, self.branch_shared, self.roll_back_shared]
        tasks = [*own, *shared, self.run_shared, self.import_people, self.import_figures]
        while time.monotonic() < end:
            for task in self.luck.sample(tasks, len(tasks)):
                with suppress(Refused):
                    if time.monotonic() < end:
                        await (task if self.study else self.create)()

    async def create(self):
        name, self.is_poll = f"study-{next(self.tally.numbers)}", not self.is_poll
        spec = (POLL if self.is_poll else RULE) | {"question": name}
        made = await self.call("create_study", name=name, spec=spec)
        self.tally.edits.append((name, made["version"], None, {"question": name}))
        self.study, self.current = name, made["version"]

    async def edit(self):
        self.current = await self._edit(self.study, self.current)

    async def branch(self):
        self.current = await self._branch(self.study, self.current, self.is_poll)

    async def roll_back(self):
        self.current = await self._roll_back(self.study, self.current)

    async def edit_shared(self):
        made = await self._edit(SHARED, await self._shared_current())
        log = (await self.call("list_studies", study=SHARED))["log"]
        latest = max(int(own["version"][1:]) for own in log["versions"])
        self.expect(latest >= int(made[1:]), f"After its edit to {made}, a client read v{latest}.")

    async def branch_shared(self):
        await self._branch(SHARED, await self._shared_current(), False)

    async def roll_back_shared(self):
        await self._roll_back(SHARED, await self._shared_current())

    async def run_own(self):
        await self._read(await self._run(f"{self.study}@{self.current}"))

    async def run_shared(self):
        await self._read(await self._run(f"{SHARED}@{await self._shared_current()}"))

    async def look(self):
        listed = {own["ref"] for own in (await self.call("list_studies"))["versions"]}
        self.expect(listed, "list_studies gave nothing.")
        await self.call("list_pools")

    async def import_people(self):
        """A new version of the pool that the polls are drawn from."""
        rows = 300 + next(self.tally.numbers)
        (self.home.inbox / f"{rows}.csv").write_text(made_up_people(rows), "utf-8")
        made = await self.call("import_pool", file=f"{rows}.csv", name="people", id_column="id")
        self.tally.pools.append((made["pool"]["version"], rows))

    async def import_figures(self):
        series = f"series-{next(self.tally.numbers)}"
        table = f"series,period,published_at,value\n{series},2020-01,2020-02-07,1\n"
        (self.home.inbox / f"{series}.csv").write_text(table, "utf-8")
        await self.call("import_signals", file=f"{series}.csv", source=SHARED, grade="vintage")
        self.tally.series.append(series)

    async def _shared_current(self):
        return (await self.call("show_study", study=SHARED))["version"]

    async def _edit(self, study, current):
        number = next(self.tally.numbers)
        changes = {"question": f"Edit {number}", "run.seed": number}
        made = await self.call("edit_study", study=study, current=current, changes=changes)
        self.tally.edits.append((study, made["version"], current, changes))
        return made["version"]

    async def _branch(self, study, current, is_poll):
        number = next(self.tally.numbers)
        change = {"broadcast": f"News {number}"} if is_poll else {"set": {"threshold": 1 / number}}
        made = await self.call("branch_study", study=study, current=current, at=1, **change)
        self.tally.edits.append((study, made["version"], current, change))
        return made["version"]

    async def _roll_back(self, study, current):
        version = f"v{self.luck.randint(1, int(current[1:]))}"
        made = await self.call("rollback_study", study=study, version=version)
        self.expect(made["version"] == version, f"{study} went back to {made}, not {version}.")
        return version

    async def _run(self, ref):
        shown = await self.call("show_study", study=ref)
        if shown["fork"] is not None:
            await self._run(f"{shown['study']}@{shown['parent']}")
        if (status := await self.call("run_status", study=ref))["state"] != "done":
            asked = await self.call("request_approval", study=ref)
            while asked["status"] == "pending" and AGAIN.search(asked["next_step"]):
                self.tally.counts["told to call again"] += 1
                asked = await self.call("request_approval", study=ref)
            self.expect(asked["status"] == "approved", f"{ref}: {asked['next_step']}")
            status = await self.call("start_run", study=ref)
            while status["state"] == "running":
                status = await self.call("run_status", study=ref, wait_seconds=5)
            self.expect(status["state"] == "done", f"{ref}: {status}")
            self.tally.counts["runs on the model" if shown["wording"] else "runs by rule"] += 1
        return ref

    async def _read(self, ref):
        self.expect(
            (await self.call("get_results", study=ref))["findings"], f"{ref} found nothing."
        )
        rows = (await self.call("query_tables", study=ref, sql=COUNT))["rows"]
        self.expect(rows == [[AGENTS * STEPS]], f"{ref} has {rows} rows.")


async def work(home, tally, clients, over_stdio, seconds):
    async def approve(context, form):
        tally.counts["forms answered"] += 1
        return yes()

    async def one(number, url, headers):
        options = {"elicitation_callback": approve, "read_timeout_seconds": 120}
        options |= {"mode": "legacy"} if number % 2 else {}
        async with AsyncExitStack() as held:
            if number < over_stdio:
                command = [*SOCIUM, "mcp", "--no-browser", "--home", str(home.path)]
                client = connect(command, **options)
            else:
                http = httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False)
                await held.enter_async_context(http)
                client = Client(streamable_http_client(url, http_client=http), **options)
            researcher = Researcher(await held.enter_async_context(client), home, tally, number)
            with suppress(Refused):  # A server imports its tools at the first call.
                await researcher.create()
            await all_ready.wait()
            await researcher.work(time.monotonic() + seconds)

    all_ready = asyncio.Barrier(clients)
    with over_http(home, "--no-browser") as server:
        await asyncio.gather(*(one(number, *server) for number in range(clients)))


def lost(home, tally):
    """Whatever was acknowledged and is not stored as it was sent, or is stored unacknowledged."""
    tree = Tree(home)
    moves = {(s, o.before, o.after) for s in tree.names() for o in tree.operations(s, -1)}
    for study, version, before, change in tally.edits:
        shown = history.show(home, f"{study}@{version}")
        last = (shown.spec["interventions"] or [{}])[-1]
        has = last | {"question": shown.spec["question"], "run.seed": shown.spec["run"]["seed"]}
        is_placed = shown.parent == before and (study, before, version) in moves
        if not is_placed or any(has.get(key) != value for key, value in change.items()):
            yield f"{shown.ref} should be {before} with {change}."
    stored = sum(len(tree.nodes(study)) for study in tree.names()) - 1
    if stored != len(tally.edits):
        yield f"{len(tally.edits)} edits made {stored} versions."
    pools = {(own.info.version, own.info.rows) for own in Pools(home).versions("people")}
    yield from (f"No pool has the version and size {own}." for own in {*tally.pools} - pools)
    kept = SignalStore(home).catalogue(SHARED).series if tally.series else ()
    yield from (f"{series} is gone." for series in tally.series if series not in kept)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--stdio", type=int, default=8, help="how many have a server of their own")
    given, tally = parser.parse_args(), Tally()
    with tempfile.TemporaryDirectory() as folder, closing(FakeVllm()) as model:
        add_model(home := Home(Path(folder)), "fake", backend="vllm", model=MODEL, url=model.url)
        (home.inbox / "people.csv").write_text(made_up_people(), "utf-8")
        import_file(home, home.inbox / "people.csv", "people", id_column="id")
        editing.create(home, SHARED, RULE, "person")
        asyncio.run(work(home, tally, given.clients, given.stdio, given.seconds))
        missing, verified = list(lost(home, tally)), audit.verify(home, None)

    print("| Tool | Calls | Median seconds | Slowest |\n" + "|---" * 4 + "|")
    every = [own for times in tally.seconds.values() for own in times]
    for tool, times in [*sorted(tally.seconds.items()), ("All", every)]:
        print(f"| {tool} | {len(times):,} | {statistics.median(times):.2f} | {max(times):.1f} |")
    made = {"versions": len(tally.edits), "imports": len(tally.pools) + len(tally.series)}
    print("\n" + ", ".join(f"{n:,} {what}" for what, n in (made | tally.counts).items()))
    print("\n| Errors | Lost edits | verify | Target |\n" + "|---" * 4 + "|")
    verdict = "passed" if verified.passed else "failed"
    print(f"| {len(tally.errors)} | {len(missing)} | {verdict} | 0, 0, passed |")
    faults = tally.errors + missing + [verified.model_dump_json()] * (not verified.passed)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
