"""The random draws of one moment in a run."""

from collections.abc import Sequence
from dataclasses import dataclass

from socium.stats import keyed
from socium.tables.columns import Codes

SETUP = -1


@dataclass(frozen=True)
class Draws:
    """Each draw is a hash of (seed, replicate, step, round, item, purpose) and an id."""

    seed: int
    replicate: int
    step: int
    round: int = 0

    def uniform(self, purpose: str, ids: Codes, item: str = "") -> keyed.Floats:
        return keyed.uniform(self._key(item, purpose), ids)

    def choose(
        self, item: str, ids: Codes, options: Sequence[str], chances: keyed.Floats, ordered: bool
    ) -> Codes:
        """Each agent's pick from its own row of `chances`."""
        key = self._key(item, "choice")
        if ordered:
            return keyed.choose_ordered(key, ids, chances)
        return keyed.choose(key, ids, options, chances)

    def _key(self, item: str, purpose: str) -> keyed.Key:
        return [self.seed, self.replicate, self.step, self.round, item, purpose]
