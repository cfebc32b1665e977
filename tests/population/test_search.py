import shutil

import pandas as pd
import pytest

from socium.errors import Paused, SociumError
from socium.llm.embedding import Encoder
from socium.llm.models import BUILT_IN
from socium.population.pools import Pools
from socium.population.repetition import repetition
from socium.population.search import finding, vectors
from socium.population.spec import Search
from socium.workflows.audit import verify

from support.models import downloaded
from support.people import BIOS, posts
from support.studies import SHARED, needs_shared


@pytest.fixture
def bios(pools, write):
    frame = pd.DataFrame(
        [
            {"id": f"{who}{n or ''}", "copy": n, "bio": bio}
            for who, bio in BIOS.items()
            for n in range(3)
        ]
    )
    pools.import_file(
        write("bios.csv", frame.to_csv(index=False)), "bios", id_column="id", text_columns=["bio"]
    )
    return lambda query, **options: pools.search("bios", query, **{"where": {"copy": 0}} | options)[
        "source_id"
    ].to_pylist()


@pytest.fixture
def multilingual():
    downloaded(BUILT_IN["embeddings"].model)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("COW farms", ["en-farm"]),
        ("cows hospital", []),
        ("kartoffeln", ["de-farm"]),
        ("Munchner", ["de-music"]),
        ("人工智能", ["zh-code"]),
        ("护士", ["zh-nurse"]),
        ("' OR 1=1; DROP TABLE texts --", ["odd"]),
        ('"<script> AND (', []),
        ("?!", []),
    ],
)
def test_words_in_three_languages_and_never_as_syntax(bios, query, found):
    assert bios(query) == found


def test_meaning_crosses_languages_and_hybrid_keeps_an_exact_word(bios, multilingual):
    assert set(bios("agriculture", mode="meaning", most=2)) == {"en-farm", "de-farm"}
    assert set(bios("Krankenpflege", mode="meaning", most=2)) == {"en-nurse", "zh-nurse"}
    assert bios("小提琴", mode="meaning", most=1) == ["de-music"]
    assert set(bios("wheat", mode="hybrid", most=2)) == {"en-farm", "de-farm"}
    assert bios("wheat", mode="hybrid", most=4, where={})[:3] == ["en-farm", "en-farm1", "en-farm2"]


def test_distinct_texts_are_embedded_once_across_pauses_and_versions(
    home, pools, bios, multilingual, monkeypatch
):
    embedded, documents = [], Encoder.documents
    monkeypatch.setattr(
        Encoder, "documents", lambda self, own: embedded.extend(own) or documents(self, own)
    )
    monkeypatch.setattr(vectors, "BATCH", 4)
    with pytest.raises(Paused, match="4 of 9 texts are embedded"):
        finding.search(home, "bios", Search(query="x", mode="meaning"), 1, seconds=0)
    bios("x", mode="meaning")
    pools.recode("bios", "first", of="copy", bands=[0, 1])
    pools.import_file(home.path.parent / "bios.csv", "bios", id_column="id", text_columns=["bio"])
    bios("x", mode="hybrid")
    assert sorted(embedded) == sorted(BIOS.values())
    shutil.rmtree(home.path / "pools/bios.search")
    assert bios("wheat") == ["en-farm"]


def test_an_index_of_vectors_and_a_late_filter_find_what_a_full_scan_does(
    home, pools, write, multilingual, monkeypatch
):
    pools.attach_posts("voters", write("posts.csv", posts()))
    options = {"mode": "meaning", "most": 8, "where": {"state": "Utah"}}
    exact = pools.search("voters", "livestock", **options)["source_id"]
    monkeypatch.setattr(vectors, "INDEXED_FROM", 1)
    monkeypatch.setattr(finding, "_FEW", 0)
    assert pools.search("voters", "livestock", **options)["source_id"] == exact
    assert any(home.path.glob("pools/voters.search/vectors-*.lance/_indices/*"))


def test_a_search_is_the_audience_of_a_draw(pools, write):
    pools.attach_posts("voters", write("posts.csv", posts()))
    found = set(pools.search("voters", "tractor", most=999)["source_id"].to_pylist())
    agents, report = pools.draw("voters", 400, audience={"query": "tractor"})
    assert set(agents["source_id"].to_pylist()) == found and len(found) > 10
    assert f"The audience is the {len(found)} people" in report.method[0]
    with pytest.raises(SociumError, match="audience is empty"):
        pools.draw("voters", 5, audience={"query": "zebra"})


def test_a_pool_with_no_text_says_so_and_a_category_can_be_named(pools):
    with pytest.raises(SociumError, match="no text to search"):
        pools.search("voters", "Ohio")
    assert set(pools.search("voters", "ohio", fields=["state"])["state"].to_pylist()) == {"Ohio"}


def test_bots_are_marked_and_left_out(home, pools, write):
    spam = [
        f"v200,2023-01-0{n} 10:00,Buy cheap watches now number {n} https://a.example/{n}"
        for n in range(1, 5)
    ]
    spam += [f"v201,2023-01-0{n} 10:00,限时优惠全场手表五折{n}" for n in range(1, 5)]
    flood = [f"v202,2023-01-01 10:{n:02},word{n} other{n}" for n in range(60)]
    more = ["v203,2024-06-01,Too late", "nobody,2023-01-01,Hello"]
    done = pools.attach_posts(
        "voters", write("posts.csv", posts() + "\n".join(spam + flood + more)), before="2024-01-01"
    )
    assert (done.pool.posts, done.pool.collected) == (480 + 68, "2023-01")
    people = Pools(home).open("voters").take([0, 200, 201, 202, 203]).to_pydict()
    assert people["bot"] == ["No", "Repeats words", "Repeats words", "Posts too often", "No"]
    assert people["posts"][0].startswith("Nothing beats") and people["posts"][4] is None
    assert len(pools.search("voters", "watches")) == 0
    assert not {"v200", "v201", "v202"} & {
        *pools.draw("voters", 1997, replace=False)[0]["source_id"].to_pylist()
    }
    next(home.path.glob("pools/voters.posts/*.parquet")).write_bytes(b"")
    assert "voters.posts" in verify(home, None).integrity.problems[0]


def test_posts_that_fit_nobody_change_nothing(pools, write):
    with pytest.raises(SociumError, match="no user, such as 'a', is an id of the pool, such as '"):
        pools.attach_posts("voters", write("posts.csv", "user,text\na,Hello\n"))
    assert pools.all()[0].version == 1


def test_an_import_says_when_a_column_named_id_is_not_the_id(pools, write):
    file = write("few.csv", "ID,sex\na,Male\nb,Female\n")
    assert "Ids are row numbers, and ID" in pools.import_file(file, "few").notes[0]
    assert not pools.import_file(file, "other", id_column="ID").notes


def test_repetition_is_a_chance():
    assert repetition(["a b", "a b", "b a"]) == 1 and repetition(["a", "b", "c"]) == 0
    assert repetition(["a b", "a c"]) == 0.5


@needs_shared
def test_real_sentences_are_not_taken_for_a_bots():
    news = (
        pd.read_csv(SHARED / "news/wikipedia_current_events_2016_2025.csv.gz").text[:4000].tolist()
    )
    assert max(repetition(news[n : n + 20]) for n in range(0, 4000, 20)) < 0.3


@pytest.mark.parametrize(
    "written", ["Wed Oct 10 20:19:24 +0000 2018", "1539202764.0", "1539202764000", "10 Oct 2018"]
)
def test_dates_of_posts_as_platforms_write_them(pools, write, written):
    file = write("posts.csv", f"id,username,date,text\nv2,v1,{written},Hello\n")
    assert pools.attach_posts("voters", file).pool.collected == "2018-10"
    assert pools.search("voters", "hello")["source_id"].to_pylist() == ["v1"]
