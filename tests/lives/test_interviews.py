import re
from pathlib import Path

import pyarrow as pa
import pytest

from socium import Pools
from socium.errors import Paused, SociumError
from socium.llm.checks import register
from socium.memories.listing import memories_of
from socium.reports.report import write_report
from socium.scenarios.interview.spec import Script
from socium.schema import parse
from socium.study_state import checkpoints, editing, errands, runs
from socium.workflows.lives.interviewing import Interview, interview, read_script
from socium.workflows.results import compare
from socium.workflows.tables import parts_of

from support.lives import approving, remembering
from support.studies import SOCIUM, digests, finish, run_branch, run_new
from support.terminals import AtTerminal
from support.vllm import MODEL

SCRIPT = [{"id": "home", "text": "Where do you live?", "follow_ups": 2}, "What is your work?"]


@pytest.fixture
def curious(server):
    """It follows up until it hears of a reason, and answers with its town."""

    def says(prompt, seed):
        if "Move on" in prompt:
            is_content = "because" in prompt.rpartition("they said")[2]
            return re.search(rf"(.)\. {'Move on' if is_content else 'Ask a'}", prompt)[1]
        if "follow-up question to them" in prompt:
            return "Why is that?"
        if "short note" in prompt:
            return f"Note {prompt.count('Your note') + 1}."
        if town := re.search(r"Town: (\w+)", prompt):
            is_probed = "\nWhy is that?" in prompt and town[1] == "North"
            return f"In the {town[1]}{', because of the air' * is_probed}."
        return None

    server.says = says
    return server


def interviews(script=SCRIPT, **more):
    return {
        "population": {"pool": "people", "size": 8, "replace": False},
        "scenario": {"kind": "interview", "script": script},
        "behavior": {"kind": "llm", "model": "fake", "persona": ["town"], "ask": "generate"},
        "run": {"steps": 1},
    } | more


def transcripts(version):
    return pa.concat_tables(parts_of(version, "transcripts")).to_pylist()


def test_the_interviewer_follows_up_until_it_is_content_or_its_budget_is_spent(
    home, people, curious
):
    editing.create(home, "study", interviews(), "person")
    estimate = checkpoints.request(home, "study").review.estimate
    version = finish(home, "study")
    rows, towns = transcripts(version), version.roster.field("town").to_pylist()
    assert len(set(towns)) > 1 and "North" in towns
    for agent, town in zip(version.roster.ids, towns, strict=True):
        own = [(r["topic"], r["follow_up"]) for r in rows if r["agent_id"] == agent]
        rest = [("home", 2)] * (town != "North")
        assert own == [("home", 0), ("home", 1), *rest, ("q2", 0), ("q2", 1)]
    assert rows[1] | {"question": "Why is that?", "note": "Note 2."} == rows[1]
    asked = [own for own in curious.prompts if "You are interviewing" in own]
    assert not any("Town:" in own for own in asked)
    assert any("Your note on them: Note 1." in own and "your work" in own for own in asked)
    assert len(curious.prompts) <= estimate.high.calls
    page = Path(write_report(home, "study").path).read_text()
    assert page.count("Where do you live?") >= 8 and page.count(">Interviews</h2>") == 1


def test_a_question_whose_minutes_are_spent_gets_no_follow_up(home, people, curious):
    script = [{"text": "Where do you live?", "follow_ups": 3, "minutes": 0.03}]  # 4.5 words.
    assert {row["follow_up"] for row in transcripts(run_new(home, interviews(script)))} == {0, 1}


def test_interview_import_reflection_and_survey_follow_each_other(home, people, curious):
    version = run_new(home, interviews(run={"steps": 2}), "life")
    assert digests(run_branch(home, "life@v1", 1)) == digests(version)
    pools, person = Pools(home.path), version.roster.table["source_id"][0].as_py()
    assert "made up" in " ".join(pools.attach_transcripts("people", study="life@v1").notes)
    pools.reflect("people", model="fake", approve=True)
    kinds = {own.by for own in pools.memories("people", person)}
    assert {"a model, as the person", "a model, as a demographer"} < kinds
    run_new(home, remembering())
    assert "passages are made up" in checkpoints.request(home, "study").in_words()
    assert "An expert (a demographer) has observed" in curious.prompts[-1]
    with pytest.raises(SociumError, match="is no interview"):
        pools.attach_transcripts("people", study="study")
    with pytest.raises(SociumError, match="drew from people"):
        pools.attach_transcripts("others", study="life")
    assert runs.status(home, "life@v1").state == "done"


class Person:
    def __init__(self, *answers):
        self.answers, self.shown = list(answers), []

    def say(self, text):
        self.shown.append(text)

    def hear(self):
        if isinstance(answer := self.answers.pop(0), BaseException):
            raise answer
        return answer


def sit(home, *answers, pool="live", who="P1", model="fake", **more):
    given, person = (
        Interview(pool, who, parse(Script, {"script": SCRIPT}), model, **more),
        Person(*answers),
    )
    found = approving(home, lambda: interview(home, given, person))
    assert not person.answers
    return found, person.shown


def said(home, pool="live", who="P1"):
    return [(own.question, own.text) for own in memories_of(home, pool, who)]


@pytest.mark.parametrize("answer", ["no", "", "y", None])
def test_without_consent_nothing_is_asked_or_stored(home, curious, answer):
    found, shown = sit(home, answer, consent="Ethics board 12.")
    assert shown[0].startswith("Ethics board 12.") and "It runs on this computer" in shown[0]
    assert found.state == "declined" and not curious.prompts and not Pools(home.path).all()
    assert not errands.files_of(errands.folder(home, "live/interview"), "P1")


def test_a_person_pauses_and_resumes_where_they_were(home, curious):
    found, _ = sit(home, "Yes", "", "/help", "By the sea.", "/pause")
    assert found.state == "paused" and said(home) == [("Where do you live?", "By the sea.")]
    asked = len(curious.prompts)
    found, shown = sit(home, None)
    assert shown[1] == "[1/2] Why is that?" and len(curious.prompts) == asked
    found, _ = sit(home, "It is because of my boat.", "/skip")
    assert (found.state, found.answers) == ("finished", 2)
    assert said(home)[1] == ("Why is that?", "It is because of my boat.")
    with pytest.raises(SociumError, match="has ended this interview"):
        sit(home)


def test_a_second_interview_does_not_disturb_one_that_is_going_on(home, curious):
    class Interrupted(Person):
        def hear(self):
            if len(self.answers) == 2:
                with pytest.raises(SociumError, match="is in use"):
                    sit(home, who="P2")
            return super().hear()

    given = Interview("live", "P1", parse(Script, {"script": SCRIPT}), "fake")
    person = Interrupted("yes", "By the sea.", "/stop")
    assert approving(home, lambda: interview(home, given, person)).answers == 1


def test_changed_consent_is_asked_for_again(home, curious):
    sit(home, "yes", "By the sea.", "/pause")
    assert sit(home, "no", consent="It will now be published.")[0].state == "declined"
    assert sit(home, "yes", "/stop", consent="It will now be published.")[0].answers == 1


def test_an_id_in_another_case_does_not_replace_a_persons_answers(home, curious):
    sit(home, "yes", "By the sea.", "/stop")
    with pytest.raises(SociumError, match="live has 'P1'"):
        sit(home, who="p1")


def test_a_lost_model_loses_no_answer(home, curious):
    sit(home, "yes", "By the sea.", "/pause")
    curious.faults = [(503, {})] * 500
    with pytest.raises(Paused):
        sit(home, "For the fish.")
    curious.faults.clear()
    assert said(home)[-1] == ("Why is that?", "For the fish.")
    assert sit(home, "/stop")[0].answers == 2


def test_an_answer_too_long_for_the_model_is_stored_whole(home, curious, people):
    register(home, "short", None, {"context": 700}, backend="vllm", model=MODEL, url=curious.url)
    long = " ".join(f"word{number}" for number in range(1500))
    sit(home, "yes", "x" * 30_000, long, "/stop", pool="people", who="p3", model="short")
    assert " ".join(text for _, text in said(home, "people", "p3")) == long
    with pytest.raises(SociumError, match="Nobody in people has the id 'x1'"):
        sit(home, pool="people", who="x1")


def test_a_script_is_lines_or_yaml_or_a_study(write):
    files = {
        "a.txt": "\ufeffOne?\r\n\r\nTwo?\r\n",
        "b.yaml": "script: [One?, {text: 'Two?'}]".replace("One?", "'One?'"),
        "c.yaml": "scenario: {kind: interview, script: ['One?', 'Two?']}\nrun: {steps: 1}",
    }
    for name, text in files.items():
        assert [own.text for own in read_script(write(name, text)).script] == ["One?", "Two?"]


def test_an_interview_at_a_terminal(home, write, curious):
    script = write("script.txt", "Where do you live?")
    words = ["interview", "live", "P1", "--script", script, "--model", "fake", "--home", home.path]
    with AtTerminal(*SOCIUM, *map(str, words)) as screen:
        screen.answer("Approve live/interview?", "y")
        screen.answer("leave.\n> ", "yes")
        screen.answer("you live?\n> ", "By the sea.")
        screen.wait_for("Why is that?\n> ")
        screen.ctrl_c()
        screen.wait_for("Give the same command to go on.")
        assert screen.exit_code() == 0
    assert said(home) == [("Where do you live?", "By the sea.")]


def test_arms_that_differ_only_in_their_words_are_not_called_identical(home, people, server):
    script = [{"id": "work", "text": "What do you do?", "follow_ups": 0}]
    server.says = lambda prompt, seed: "I worry." if "News." in prompt else "I farm."
    arms = [run_new(home, interviews(script)), run_branch(home, "study", 0, broadcast="News.")]
    found = compare(home, "study@v1", "study@v2")
    assert transcripts(arms[0]) != transcripts(arms[1])
    assert {effect.value for effect in found.effects} == {0} and not found.groups[0].identical
