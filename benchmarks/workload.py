"""The questions that the speed benchmarks ask, and a timed run of a study that asks them."""

import time
from itertools import count

from socium.home.folder import Home
from socium.population.pools import Pools
from socium.population.samples import import_sample
from socium.study_state import checkpoints, decisions, editing, runs
from socium.study_state.tree import Tree
from socium.study_state.versions import Version

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
POOL = "ces2016"
SCALE = ["Strongly agree", "Agree", "Disagree", "Strongly disagree"]
STATEMENTS = [
    "The federal minimum wage should be raised.",
    "Immigration makes the country stronger.",
    "The government should pay for everyone's health care.",
    "Gun laws should be stricter than they are today.",
    "Free trade has been good for workers in my area.",
    "Climate change calls for action now, whatever it costs.",
    "Taxes on the highest incomes should go up.",
    "The police treat all groups of people fairly.",
    "College should be free at public universities.",
    "The country spends too much on its military.",
]
_numbers = count(time.time_ns() % 10**9)


class Workload:
    """Real respondents, each told with every field that the pool has."""

    def __init__(self, home: Home) -> None:
        self.home = home
        import_sample(home, POOL)
        self._fields = list(Pools(home).open(POOL).fields)

    def approved(self, alias: str, personas: int, **behavior: object) -> str:
        """A study of other people each time, so that no cache has seen its prompts."""
        number = next(_numbers)
        questions = [
            {"id": f"q{n}", "text": f"Do you agree? {text}", "options": SCALE, "ordered": True}
            for n, text in enumerate(STATEMENTS)
        ]
        spec = {
            "population": {"pool": POOL, "size": personas, "seed": number},
            "scenario": {"kind": "survey", "questions": questions},
            "behavior": {"kind": "llm", "model": alias, "persona": self._fields, "orders": 1}
            | behavior,
            "run": {"steps": 1},
        }
        ref = editing.create(self.home, f"bench{number}", spec, "person").ref
        decisions.decide(self.home, checkpoints.request(self.home, ref), True, "--yes")
        return ref

    def run(self, alias: str, personas: int) -> tuple[float, list[str]]:
        """Answers per second over a whole run, from writing prompts to storing the step."""
        ref = self.approved(alias, personas)
        started = time.perf_counter()
        usage = runs.run(self.home, ref).usage
        seconds = time.perf_counter() - started
        prompts = _prompts(Tree(self.home).open(ref)[1])
        assert not usage.cache_hits and len(prompts) == personas * len(STATEMENTS)
        return len(prompts) / seconds, prompts


def as_json_request(prompt: str) -> str:
    """The same prompt as peer libraries put it, which generate a short JSON reply."""
    return prompt.replace(
        "Answer with the letter of one option.",
        'Reply in JSON: {"answer": "letter", "reason": "one short sentence"}',
    )


def _prompts(version: Version) -> list[str]:
    traces = version.panel.traces(0, 0).values()
    return sorted(situation.prompt for trace in traces for situation in trace.situations)
