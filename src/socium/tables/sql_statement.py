"""Whether a statement only reads, and which tables it reads, from DuckDB's parse of it."""

from collections.abc import Iterator, Sequence
from typing import Any

from socium.errors import SociumError, listed

_ONLY_READS = "Write one statement that only reads: SELECT, WITH, FROM, DESCRIBE or SUMMARIZE."
# Other table functions read files, change settings, or run SQL that is not checked here.
_FUNCTIONS = ("range", "generate_series", "unnest", "json_each", "json_tree")
_QUERIES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE")


def tables_read(parsed: dict[str, Any], known: Sequence[str]) -> list[str]:
    """`parsed` is what `json_serialize_sql` gives."""
    if parsed["error"] and parsed["error_type"] == "parser":
        reason = parsed["error_message"].partition('. Use "SET')[0]  # Settings are locked.
        raise SociumError(f"Cannot read the query as DuckDB's SQL: {reason[:300]}.")
    if parsed["error"]:
        raise SociumError(f"{_ONLY_READS} A PIVOT must list its values, as in ON step IN (0, 1).")
    if len(parsed["statements"]) != 1:
        raise SociumError(_ONLY_READS)
    by_case = {name.lower(): name for name in known}
    choices = f"The tables are: {listed(known, 100)}." if known else "There are no tables."
    names = list(dict.fromkeys(_names(parsed["statements"], frozenset(), choices)))
    for name in names:
        if name not in by_case:
            raise SociumError(f"There is no table {name[:80]!r}. {choices}")
    return [by_case[name] for name in names]


def _names(node: Any, defined: frozenset[str], choices: str) -> Iterator[str]:
    """The tables under `node`, less those that a WITH around them has `defined`."""
    if isinstance(node, list):
        for item in node:
            yield from _names(item, defined, choices)
    if not isinstance(node, dict):
        return
    kind = node.get("type")
    if "cte_map" in node:
        if kind not in _QUERIES:
            raise SociumError(_ONLY_READS)
        for entry in node["cte_map"].get("map", []):
            yield from _names(entry["value"], defined, choices)
            defined |= {entry["key"].lower()}
        if kind == "RECURSIVE_CTE_NODE":  # Its first branch cannot see its own name.
            yield from _names(node["left"], defined, choices)
            defined |= {node["cte_name"].lower()}
    elif kind == "BASE_TABLE":
        if (name := ".".join(node["qualified_name"]["path"]).lower()) not in defined:
            yield name
    elif kind == "TABLE_FUNCTION":
        if (name := node["function"].get("function_name", "").lower()) not in _FUNCTIONS:
            raise SociumError(
                f"A query cannot read from {name}(), only from tables and from "
                f"{listed(_FUNCTIONS)}. {choices}"
            )
    elif kind == "SHOW_REF" and not node.get("query"):
        raise SociumError(f"Use DESCRIBE with the name of a table. {choices}")
    rest = [value for key, value in node.items() if key != "cte_map"]
    yield from _names(rest, defined, choices)
