"""The study server's tools for reading what a run found."""

from socium.home.folder import Home
from socium.reports import report
from socium.servers.base import Server
from socium.tables.export import Exported
from socium.workflows import exports, results

STEPS_SHOWN = 12


def register(server: Server, home: Home) -> None:
    @server.offer("reads")
    def get_results(study: str, against: str | None = None) -> results.Summary:
        """Give a finished version's measures with 95% intervals, at up to 12 of its steps.

        A branch comes with its effect against its parent, or any version against `against`. Values
        are shares from 0 to 1. `realism` sets the model's answers beside real people's.
        """
        return results.summary(home, study, against, STEPS_SHOWN)

    @server.offer("writes")
    def write_report(study: str) -> report.Written:
        """Write a finished version's HTML report, and give its path and findings.

        A branch's report sets it against its parent.
        """
        return report.write_report(home, study)

    @server.offer("writes")
    def export_table(study: str, table: exports.TableName) -> Exported:
        """Write a version's panel (agent by step), metrics or roster as CSV, and give its path."""
        return exports.export(home, study, table)
