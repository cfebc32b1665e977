import pytest

from socium.errors import SociumError
from socium.population.importing import import_file
from socium.population.pools import Pools, lance
from socium.study_state import editing, runs
from socium.study_state.tree import Tree
from socium.workflows import cleaning
from socium.workflows.audit import verify

from support.studies import approve, poll, run_branch, run_new, socium, town, whole_panel


def stored(home):
    return {
        path
        for name in ("blobs", "runs")
        for path in home.path.glob(f"{name}/**/*")
        if path.is_file()
    }


def test_only_what_was_shown_is_removed_and_only_after_a_yes(home, people, server, monkeypatch):
    version = run_new(home, poll())
    Tree(home).undo(editing.edit(home, "study", "person", changes={"run.seed": 2}).study, "person")
    whole = stored(home)

    def refuse(size):
        with pytest.raises(SociumError, match="no field"):
            changes = {"population.size": size, "behavior.persona": ["x"]}
            editing.edit(home, "study", "person", changes=changes)

    refuse(10)
    assert cleaning.survey(home).heaps == []
    monkeypatch.setattr(cleaning, "SPARED_SECONDS", -1)
    (draft := home.run_folder(version.key) / "replicate-0" / "draft-9").mkdir()
    shown, first = cleaning.survey(home), stored(home)
    assert [len(heap.paths) for heap in shown.heaps] == [3, 1]
    refuse(11)
    later = stored(home) - first
    cleaning.remove(home, shown)
    assert stored(home) == whole | later and not draft.exists()

    assert socium(home, "clean", "--cache")["done"] is False and list(home.path.glob("cache/*"))
    assert socium(home, "clean", "--cache", "--yes")["done"] and not list(home.path.glob("cache/*"))
    assert whole_panel(run_branch(home, "study@v1", 1)) == whole_panel(version)
    assert verify(home, None).passed


def test_removing_a_study_spares_what_its_copy_shares(home):
    panel = whole_panel(run_new(home, town()))
    editing.copy(home, "study", "twin", "person")
    shared = stored(home)
    run_branch(home, "study", 1, do="relocate")
    shown = cleaning.survey(home, "study")
    editing.edit(home, "study", "person", changes={"run.seed": 2})
    with pytest.raises(SociumError, match="changed meanwhile"):
        cleaning.remove(home, shown)
    socium(home, "clean", "--study", "study", "--yes")
    assert Tree(home).names() == ["twin"] and stored(home) == shared
    assert whole_panel(Tree(home).open("twin")[1]) == panel
    assert runs.status(home, "twin").approval == "approved"
    socium(home, "clean", "--study", "twin", "--yes")
    assert stored(home) == set()
    assert runs.status(home, editing.create(home, "study", town(), "person").ref).approval is None


def test_nothing_is_removed_under_a_run_or_beside_a_damaged_version(home):
    node = editing.create(home, "study", town(), "person")
    approve(home, "study")
    with pytest.raises(SociumError, match="under way"):
        runs.run(home, "study", runs.Listener(lambda: cleaning.survey(home, "study")))
    home.blobs.path(node.key).write_bytes(b"")
    with pytest.raises(SociumError, match="altered or cut short"):
        cleaning.survey(home)


def test_a_study_with_a_damaged_manifest_can_be_removed(home):
    home.blobs.path(run_new(home, town()).key).write_bytes(b"{")
    cleaning.remove(home, cleaning.survey(home, "study"))
    assert Tree(home).names() == []


def test_old_versions_of_a_pool_go_unless_a_study_drew_from_them(home, people, write, monkeypatch):
    monkeypatch.setattr(cleaning, "SPARED_SECONDS", -1)
    run_new(home, town(population={"pool": "people", "size": 50}))
    for number in range(3):
        import_file(home, write("new.csv", f"a,b\n{number},x\n"), "people")
    assert not cleaning.survey(home).heaps
    cleaning.remove(home, cleaning.survey(home, pools=True))
    assert len(list(home.path.glob("pools/people.lance/data/*"))) == 2
    assert len(lance(home.path / "pools").open_table("people", version=1).to_arrow()) == 600
    assert Pools(home).open("people").read(["a"])["a"].to_pylist() == [2]
    assert import_file(home, write("new.csv", "a,b\n1,x\n"), "people").pool.version == 5
    assert verify(home, None).passed
