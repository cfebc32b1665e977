"""Questionnaires from other tools. The made-up Qualtrics files follow the layout of real ones."""

import csv
import json
import re
from collections import Counter

import pytest

from socium.behaviors.guessing import Guessing
from socium.errors import SociumError
from socium.population.importing import import_file
from socium.population.pools import Pools
from socium.study_state import checkpoints, editing
from socium.study_state.tree import Tree
from socium.workflows.results import results

from support.assistant import converse_in_memory
from support.engine import steps_of
from support.studies import SHARED, finish, needs_shared

QSF = SHARED / "format_samples" / "qualtrics_redistribution.qsf"


def spec(file, population=None, **scenario):
    return {
        "population": population or {"size": 300},
        "scenario": {"kind": "survey", "file": str(file), **scenario},
        "behavior": {"kind": "llm", "model": "fake", "samples": 2},
        "run": {"steps": 1},
    }


def created(home, file, **more):
    made = editing.create(home, "study", spec(file, **more), "person")
    return Tree(home).open(made.ref)[1], " ".join(made.notes)


@needs_shared
def test_a_fielded_survey_runs_and_is_scored_on_its_own_responses(home, server):
    responses = QSF.with_name("qualtrics_redistribution_responses.csv")
    import_file(home, responses, "real", codebook=QSF)
    names, _, _, *rows = csv.reader(responses.open(encoding="utf-8-sig"))
    coded = Counter(row[names.index("HEALTH_GSS")] for row in rows)
    health = Counter(Pools(home).open("real").read(["HEALTH_GSS"])["HEALTH_GSS"].to_pylist())
    assert (health["Excellent"], health["Poor"]) == (coded["1"], coded["4"])
    version, notes = created(home, QSF, population={"pool": "real", "size": 200})
    questions = version.spec.scenario["questions"]
    assert [own.get("actual") or own["id"] for own in questions] == names[6:]
    assert "Consent: it reads as a consent form" in notes
    assert not re.search("<[a-z]|&nbsp", json.dumps(questions))
    server.says = lambda prompt, seed: "12" if "HOURS PER WEEK" in prompt else None
    finish(home, "study")
    assert len(results(home, "study").realism) == 27


@needs_shared
@pytest.mark.parametrize(
    ("name", "count", "amounts"),
    [("election_anes2020", 49, 0), ("press", 18, 0), ("economy_zh", 17, 9)],
)
def test_socioverses_questionnaires_run(home, server, name, count, amounts):
    version, _ = created(home, SHARED / "socioverse" / f"questionnaire_{name}.json")
    questions = version.spec.scenario["questions"]
    assert (len(questions), sum(own["kind"] == "amount" for own in questions)) == (count, amounts)
    assert not any(option.startswith("A.") for own in questions for option in own["options"])
    rows = finish(home, "study").panel.rows(0, 0)
    assert not any(rows[own["id"]].null_count for own in questions)


def listed(*texts):
    return {str(n): {"Display": text} for n, text in enumerate(texts, start=1)}


def asks(number, kind="MC", selector="SAVR", **more):
    own = {
        "QuestionID": f"QID{number}",
        "DataExportTag": f"Q{number}",
        "QuestionText": f"Text {number}",
    }
    options = {"Choices": listed("Yes", "No")} if kind == "MC" else {}
    return own | {"QuestionType": kind, "Selector": selector} | options | more


def chosen(number, choice, operator="Selected", **more):
    place = f"q://QID{number}/SelectableChoice/{choice}"
    return {"LogicType": "Question", "LeftOperand": place, "Operator": operator} | more


def logic(*sets):
    groups = (
        {str(n): own for n, own in enumerate(tests)} | {"Type": kind} for kind, *tests in sets
    )
    return {str(n): group for n, group in enumerate(groups)} | {"Type": "BooleanExpression"}


def block(name):
    return {"Type": "Standard", "ID": name}


@pytest.fixture
def qsf(write):
    def qsf(blocks, flow=None, options=None):
        described = [
            {
                "ID": name,
                "Description": name,
                "Options": (options or {}).get(name),
                "BlockElements": [
                    {
                        "Type": "Question",
                        "QuestionID": own["QuestionID"],
                        "SkipLogic": own.pop("skips", None),
                    }
                    for own in questions
                ],
            }
            for name, questions in blocks.items()
        ]
        elements = [("BL", described), ("FL", {"Flow": flow or [*map(block, blocks)]})]
        elements += [("SQ", own) for questions in blocks.values() for own in questions]
        data = {"SurveyElements": [{"Element": kind, "Payload": own} for kind, own in elements]}
        return write("survey.qsf", json.dumps(data))

    return qsf


def rows_of(version):
    return steps_of(version.run.simulation, behavior=Guessing())[0].rows.to_pylist()


def test_each_kind_of_qualtrics_question_is_carried_over_or_listed(home, server, qsf):
    number = {
        "Type": "ContentType",
        "ContentType": "ValidNumber",
        "ValidNumber": {"Min": "0", "NumDecimals": "0"},
    }
    questions = [
        asks(
            1,
            QuestionText="<style>p {}</style>A <b>b</b>old&nbsp;{one}<br>line<img src=x>",
            DataExportTag="2.class",
            Choices={
                "1": {"Display": "Prefer not to say"},
                "4": {"Display": "Other", "TextEntry": "true"},
                "7": {"Display": "Tea"},
            },
            ChoiceOrder=[7, "4", 1],
            Randomization={"Type": "All"},
        ),
        asks(
            2,
            selector="MAVR",
            Validation={"Settings": {"Type": "ChoiceRange", "MinChoices": "1", "MaxChoices": "2"}},
        ),
        asks(
            3,
            "Matrix",
            "Likert",
            SubSelector="SingleAnswer",
            Choices=listed("Cats", "Dogs"),
            Answers=listed("Bad", "", "Good"),
        ),
        asks(4, "RO", "DND", Choices=listed("x", "y", "z")),
        asks(
            5,
            "Slider",
            "HSLIDER",
            Choices=listed("Warmth"),
            Configuration={"CSSliderMin": 0, "CSSliderMax": 10},
        ),
        asks(6, "TE", "SL", Validation={"Settings": number}),
        asks(7, "TE", "ML", QuestionText="Why ${q://QID1/ChoiceGroup/SelectedChoices}?"),
        asks(8, "CS", "VRTL"),
        asks(9, QuestionText="Hello ${e://Field/name}"),
        asks(
            10,
            selector="NPS",
            Choices=[{"Display": n} for n in range(3)],
            DisplayLogic=logic(("If", chosen(8, 1))),
        ),
    ]
    version, notes = created(home, qsf({"one": questions}))
    found = version.spec.scenario["questions"]
    kinds = ["choice", "several", "matrix", "ranking", "number", "number", "text", "choice"]
    assert [own["kind"] for own in found] == kinds
    assert (found[0]["id"], found[0]["text"], found[0]["ordered"]) == (
        "q_2_class",
        "A bold {{one}}\nline",
        False,
    )
    assert (found[0]["options"], found[0]["dont_know"]) == (["Tea", "Other"], ["Prefer not to say"])
    assert (found[1]["min"], found[2]["options"], found[4]["max"]) == (1, ["Bad", "2", "Good"], 10)
    assert (
        found[5]["whole"]
        and found[6]["text"] == "Why {q_2_class}?"
        and found[7]["options"] == [*"012"]
    )
    shown = checkpoints.request(home, "study").review.in_words(["design"])
    for lost in (
        "pictures",
        "text box",
        "Q8: Socium has no",
        "Q9: it pipes in",
        "display logic of Q10",
    ):
        assert lost in notes and lost in shown


def test_display_skip_and_branch_logic_route_agents_as_in_qualtrics(home, server, qsf):
    either = ("If", chosen(1, 1), chosen(2, 1, Conjuction="And"), chosen(2, 2, Conjuction="Or"))
    skip = {
        "ChoiceLocator": "q://QID4/SelectableChoice/1",
        "Condition": "NotSelected",
        "SkipToDestination": "ENDOFBLOCK",
    }
    blocks = {
        "one": [
            asks(1),
            asks(2),
            asks(3, DisplayLogic=logic(either, ("AndIf", chosen(1, 2, "NotSelected")))),
        ],
        "two": [asks(4, skips=[skip], DisplayLogic=logic(("If", chosen(1, 1)))), asks(5)],
        "three": [asks(6)],
        "four": [asks(7)],
    }
    ending = {
        "Type": "Branch",
        "BranchLogic": logic(("If", chosen(2, 2))),
        "Flow": [block("three"), {"Type": "EndSurvey"}],
    }
    version, notes = created(home, qsf(blocks, [block("one"), block("two"), ending, block("four")]))
    assert "Not carried" not in notes
    for row in rows_of(version):
        one, two = row["Q1"] == "Yes", row["Q2"] == "Yes"
        expected = [((one and two) or not two) and one, one, row["Q4"] != "No", not two, two]
        assert [bool(row[f"Q{n}"]) for n in range(3, 8)] == expected


def test_randomisers_become_factors_and_shuffles(home, server, qsf):
    def one_of(*arms):
        return {"Type": "BlockRandomizer", "SubSet": "1", "Flow": list(arms)}

    def setting(value):
        return {"Type": "EmbeddedData", "EmbeddedData": [{"Field": "price", "Value": value}]}

    cheap = {
        "LogicType": "EmbeddedField",
        "LeftOperand": "price",
        "Operator": "EqualTo",
        "RightOperand": "$5",
    }
    blocks = {
        "gain": [asks(1, "DB", "TB", QuestionText="200 are saved.")],
        "loss": [asks(2, "DB", "TB", QuestionText="400 die.")],
        "outcome": [asks(3), asks(4, QuestionText="Pay ${e://Field/price}?")],
        "left": [asks(5)],
        "right": [asks(6)],
        "last": [asks(7, DisplayLogic=logic(("If", cheap))), asks(8)],
    }
    flow = [
        one_of(setting("$5"), setting("$9")),
        one_of(block("gain"), block("loss")),
        block("outcome"),
    ]
    flow += [one_of(block("left"), block("right")), block("last")]
    version, _ = created(home, qsf(blocks, flow, {"last": {"RandomizeQuestions": "RandomizeAll"}}))
    assert version.spec.scenario["shuffle"] == [[["Q7"], ["Q8"]]]
    for row in finish(home, "study").panel.rows(0, 0).to_pylist():
        assert bool(row["Q5"]) == (row["arm"] == "1 left") != bool(row["Q6"])
        assert bool(row["Q7"]) == (row["price"] == "$5")
    asked = {found for p in server.prompts for found in re.findall(r"(\d00) .*\n\nPay (\$\d)", p)}
    assert asked == {(told, price) for told in ("200", "400") for price in ("$5", "$9")}
    assert not any("00 " in prompt for prompt in server.prompts if "Text 8" in prompt)


def test_a_block_in_two_branches_is_one_to_later_logic_and_both_get_the_text(home, server, qsf):
    def branch(choice):
        return {
            "Type": "Branch",
            "BranchLogic": logic(("If", chosen(1, choice))),
            "Flow": [block("shared")],
        }

    skip = {
        "Locator": "q://QID3/SelectableChoice/2",
        "Condition": "Selected",
        "SkipToDestination": "QID5",
    }
    later = asks(
        6,
        QuestionText="${q://QID3/ChoiceGroup/SelectedChoices}?",
        DisplayLogic=logic(("If", chosen(3, 1))),
    )
    blocks = {
        "first": [asks(1), asks(2, "DB", "TB")],
        "shared": [asks(3, skips=[skip]), asks(4), asks(5)],
        "last": [later],
    }
    version, notes = created(
        home, qsf(blocks, [block("first"), branch(1), branch(2), block("last")])
    )
    questions = {own["id"]: own for own in version.spec.scenario["questions"]}
    assert (
        questions["Q3"]["intro"] == questions["Q3_2"]["intro"] == "Text 2"
        and "Not car" not in notes
    )
    for row in rows_of(version):
        said = (row["Q3"] or row["Q3_2"]) == "Yes"
        assert bool(row["Q4"] or row["Q4_2"]) == bool(row["Q6"]) == said


def test_what_cannot_be_followed_is_listed_and_the_rest_is_kept(home, server, qsf):
    def setting(value):
        return {"Type": "EmbeddedData", "EmbeddedData": [{"Field": "v", "Value": value}]}

    blocks = {
        "one": [asks(1), asks(2, DisplayLogic=logic(("If", chosen(1, 1))))],
        "two": [
            asks(3, QuestionText="${e://Field/v}?"),
            asks(4, Choices=listed(*map(str, range(500)))),
            asks(5, "Slider", "HSLIDER", Labels=listed("Left", "Right")),
        ],
    }
    flow = [
        setting("none"),
        block("one"),
        setting("${q://QID1/ChoiceGroup/SelectedChoices}"),
        block("two"),
    ]
    version, notes = created(
        home, qsf(blocks, flow, {"one": {"RandomizeQuestions": "RandomizeAll"}})
    )
    assert [own["text"] for own in version.spec.scenario["questions"]][2:] == [
        "Text 5\n(Left … Right)"
    ]
    assert all(said in notes for said in ("Q3: it pipes", "Q4: it has 500", "logic crosses"))


TABLE = """Name,Question,Type,Choices,Show if,Max,Notes
vote,Will you vote?,Single choice,Yes | No | Don't know,,,asked first
why not,"Why not, then?",open,,vote == 'No',,
pay,Your pay?,,Under 10; 10-20; Over 20,,,
top,Which matter?,Select multiple,"Jobs; pay\nHealth\nSchools",,2,
"""


def test_a_spreadsheet_is_read_through_an_assistants_inbox(home, server, write):
    (home.inbox / "questions.csv").write_text(TABLE)

    async def talk(assistant):
        outside = spec(write("private.csv", TABLE))
        assert "outside the folders" in await assistant.refused(
            "create_study", name="s", spec=outside
        )
        return await assistant.call("create_study", name="s", spec=spec("questions.csv", recall=1))

    assert "Not carried over: The column Notes." in converse_in_memory(home, talk)["notes"]
    (home.inbox / "questions.csv").unlink()
    editing.edit(home, "s", "person", changes={"run.seed": 2})
    scenario = Tree(home).open("s")[1].spec.scenario
    vote, why, pay, top = scenario["questions"]
    assert (vote["dont_know"], why["id"], why["kind"], pay["kind"]) == (
        ["Don't know"],
        "why_not",
        "text",
        "amount",
    )
    assert (top["options"][0], top["max"], scenario["recall"]) == ("Jobs; pay", 2, 1)
    wide = write("wide.csv", "question,option 1,option 2\nTea?,Yes,No\n")
    made = editing.edit(home, "s", "person", changes={"scenario.file": str(wide)})
    assert (
        "in place of" in made.notes[0]
        and len(Tree(home).open("s")[1].spec.scenario["questions"]) == 1
    )


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("q.csv", "id,words\na,b\n", "Name the one with each question's words"),
        ("q.csv", "text,kind\nWhy?,esay\n", "line 2: there is no kind 'esay'"),
        ("q.csv", 'text,options\nTea?,"Yes, No"\n', "Part them with |"),
        ("q.csv", "id,text\na,Why?\na,How?\n", "line 3 repeats the id 'a'"),
        ("q.csv", "text,kind\nTea?,ranking\n", "q.csv, q1: give at least 2 options"),
        ("q.qsf", '{"SurveyElements": [', "Cannot read q.qsf as JSON"),
        ("q.qsf", '{"SurveyElements": []}', "is not laid out as its tool writes it"),
        ("q.json", '{"a": 1}', "is neither a Qualtrics export"),
        ("q.json", '[{"question": "Tea?", "options": []}]', "has no question to ask"),
    ],
)
def test_a_file_that_is_no_questionnaire_is_refused(home, server, write, name, text, said):
    with pytest.raises(SociumError, match=re.escape(said)):
        created(home, write(name, text))
