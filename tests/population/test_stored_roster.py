import numpy as np
import pyarrow as pa
import pytest

from socium.errors import SociumError
from socium.population.roster import Roster
from socium.population.stored_roster import stored_roster
from socium.tables.parquet import to_parquet


@pytest.mark.parametrize("seed", range(5))
def test_columns_read_one_by_one_equal_those_of_the_whole(seed):
    random, size = np.random.default_rng(seed), 50
    people = [None if n < 0 else f"p{n}" for n in random.integers(-3, 20, size)]
    table = pa.table(
        {
            "agent_id": random.permutation(size),
            "source_id": people,
            "weight": random.random(size),
            "synthetic": [own is None for own in people],
            "home": pa.array(random.choice(["Flat", "House"], size)).dictionary_encode(),
            "home.size": random.integers(1, 6, size),
        }
    )
    data = to_parquet(table, row_group_size=16)
    whole, stored = Roster(table), stored_roster(f"key {seed}", data, False, 0)
    assert (len(stored), stored.fields) == (size, ["home", "home.size"])
    for name in table.column_names:
        assert stored.column(name).to_pylist() == table[name].to_pylist()
    alike = [[a == b and a is not None for b in people] for a in people] | np.eye(size, dtype=bool)
    assert np.array_equal(stored.people[:, None] == stored.people, alike)
    assert np.array_equal(stored.places(np.arange(120)), whole.places(np.arange(120)))
    assert np.array_equal(stored.people, whole.people)
    assert [stored.row(agent) for agent in range(120)] == [whole.row(agent) for agent in range(120)]
    assert "table" not in vars(stored)
    with pytest.raises(SociumError, match="Did you mean 'home'"):
        stored.field("hom")


def test_a_roster_is_shared_only_under_the_same_restriction():
    data = to_parquet(pa.table({"agent_id": [0]}))
    open_to_all = stored_roster("key", data, False, 0)
    assert stored_roster("key", data, False, 0) is open_to_all
    assert stored_roster("key", data, False, 10).min_cell == 10
