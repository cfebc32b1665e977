import gzip

import networkx as nx
import pytest

from socium.errors import SociumError
from socium.study_state import editing
from socium.study_state.tree import Tree

from support.studies import finish, town

CHAIN = {(0, 1), (1, 2), (2, 10)}


def rumour(file, size=11, population=None, **network):
    scenario = {"kind": "sir", "network": {"kind": "edges", "file": str(file), **network}}
    return town(population=population or {"size": size}, scenario=scenario)


def links(home, spec):
    network = (
        Tree(home)
        .open(editing.create(home, "study", spec, "person").ref)[1]
        .run.simulation.network(0)
    )
    return set(zip(*(ends.tolist() for ends in network.links), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "source,target\n0,1\n1,2\n2,10\n",
        "\ufeffTarget ; Source ; Weight\r\n1;0;1,5\r\n2;1;2\r\n\r\n10;2;1\r\n",
        "Friends in class 4\n\nfrom\tto\n0\t1\n1\t2\n2\t10\n2\t10\n1\t1\n",
        "# Directed graph\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n2\t10\n",
        "0 1 {}\n1 2 {}\n2 10 {}",
        "0,1\r\n1,2\r\n2,10\r\n,\r\n",
    ],
)
def test_edge_lists_read_alike_however_they_are_saved(home, write, text):
    assert links(home, rumour(write("edges.txt", text), directed=True)) == CHAIN


def test_a_rumour_on_zacharys_club_moves_one_link_a_step(home, tmp_path):
    club, file = nx.karate_club_graph(), tmp_path / "club.txt.gz"
    file.write_bytes(gzip.compress("\n".join(nx.generate_edgelist(club)).encode()))
    spec = rumour(file, 34) | {"interventions": [{"at": 0, "do": "seed", "to": {"agent_id": 16}}]}
    spec["scenario"] |= {"spreaders": 0, "beta": 1}
    assert "only two columns" in editing.create(home, "study", spec, "person").notes[0]
    file.unlink()  # The version has its own copy.
    version, distance = finish(home, "study"), nx.shortest_path_length(club, 16)
    for step in range(6):
        spread = version.panel.rows(0, step)["spread"].to_pylist()
        assert spread == [distance[member] <= step + 1 for member in range(34)]


def test_names_are_numbered_in_order_or_matched_to_the_pool(home, write, people):
    file = write("edges.csv", "source,target\np7,p10\n")
    spec = rumour(file, population={"pool": "people", "size": 600}, directed=True)
    [(source, target)] = links(home, spec)
    ids = Tree(home).open("study")[1].roster.table["source_id"].to_pylist()
    assert (ids[source], ids[target]) == ("p7", "p10")
    editing.create(home, "other", rumour(file), "person")
    assert "in sorted order. 9 agents have no link" in Tree(home).open("other")[1].links[1]


@pytest.mark.parametrize(
    ("text", "population", "message"),
    [
        ("0 1\n1 2\n", {"size": 2}, "names 3 agents, and population.size is 2"),
        ("0 1\n1 x\n", None, "line 2, is not two whole numbers"),
        ("source,target\na,b\nb,\n", None, "line 3 has only one end"),
        ("a,b,c\nx,y,z\n", None, "Name the two"),
        ("Ann,Bob\nBob,Cy\n", None, "Add the line source,target"),
        (
            "source,target\np1,zed\n",
            {"pool": "people", "size": 600},
            "no agent has the pool id zed",
        ),
        ("source,target\np1,p2\n", {"pool": "people", "size": 1200}, "drawn more than once"),
    ],
)
def test_a_bad_edge_list_is_refused_with_its_cause(home, write, people, text, population, message):
    with pytest.raises(SociumError, match=message):
        links(home, rumour(write("edges.csv", text), population=population))


def test_the_roster_gives_each_agent_its_name_in_the_file(home, write):
    network = {"kind": "edges", "file": str(write("e.csv", "from,to\nzed,amy\namy,bo\n"))}
    editing.create(
        home,
        "study",
        town(population={"size": 4}, scenario={"kind": "sir", "network": network}),
        "person",
    )
    assert Tree(home).open("study")[1].named_roster()["node"].to_pylist() == [
        "amy",
        "bo",
        "zed",
        None,
    ]
