"""Changing a stored step and its hashes together, as a careful forger would."""

import hashlib

from socium.home.sealed import sealed
from socium.tables.parquet import to_parquet


def forge_step(version, step, metrics=None, rows=None):
    record = version.panel.record(0, step)
    record.metrics.update(metrics or {})
    if rows is not None:
        version.panel.path(0, step, "panel.parquet").write_bytes(data := to_parquet(rows))
        record.files["panel.parquet"] = hashlib.sha256(data).hexdigest()
    version.panel.path(0, step, "step.json").write_bytes(sealed(record))
