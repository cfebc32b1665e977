"""The study server's tools for reading what a run found."""

from socium.home.folder import Home
from socium.reports import reading, report
from socium.servers.base import Server
from socium.tables.export import Exported
from socium.workflows import exports, tracing


def register(server: Server, home: Home) -> None:
    @server.offer("reads")
    def get_results(study: str, against: str | None = None) -> reading.Summary:
        """Give a finished version's findings, and its measures at up to 12 of its steps.

        Values are shares from 0 to 1, or else means, with 95% intervals. `effects` are this version
        (b) minus `against` (a), by default a branch's parent; exact zeros are left out.
        `realism` scores the version `realism_of`, without interventions, against real people.
        """
        return reading.summary(home, study, against)

    @server.offer("writes")
    def write_report(study: str, against: str | None = None) -> report.Written:
        """Write a finished version's HTML report, and give its path and findings.

        A branch is set against its parent. To set it against a rival branch, name that `against`.
        """
        return report.write_report(home, study, against=against)

    @server.offer("writes")
    def export_table(study: str, table: exports.TableName) -> Exported:
        """Write one of a version's tables as CSV, and give its path.

        `panel` has each agent at each step. `decisions` gives each one's status and situation,
        `replies` each situation's prompts and raw replies, and `usage` each step's spending.
        `failures` has every bad reply so far, even of a pilot or a paused run.
        """
        return exports.export(home, study, table)

    @server.offer("reads")
    def trace_decision(
        study: str, agent: int, step: int = 0, replicate: int = 0, item: str | None = None
    ) -> tracing.Traced:
        """Give the prompts, raw replies, model, tokens and status behind an agent's decisions.

        `agent` is an agent_id, counted from 0. Without `item`, only each one's first two tries.
        """
        return tracing.trace(home, study, agent, step, replicate, item, most=24 if item else 2)
