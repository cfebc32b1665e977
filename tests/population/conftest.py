import pytest

import socium

from support.people import voters


@pytest.fixture
def pools(home, write):
    """With the made-up pool `voters`."""
    pools = socium.Pools(home.path)
    pools.import_file(write("voters.csv", voters()), "voters", id_column="id", weight_column="w")
    return pools
