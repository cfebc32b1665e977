"""Training a policy by proximal policy optimisation, with all agents as its experience."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from socium.behaviors.guessing import Guessing
from socium.behaviors.learned import (
    LearnedBehavior,
    LearnedSpec,
    Policy,
    features_of,
    levels,
    outputs_of,
)
from socium.engine.behavior import Behavior, Decisions, Round, bit
from socium.engine.items import parts
from socium.engine.scenario import Scenario
from socium.engine.simulation import Simulation
from socium.engine.state import State
from socium.engine.step import Course
from socium.errors import SociumError, require
from socium.stats.keyed import Floats
from socium.tables.columns import Codes, places_in

BANDS, HIDDEN, BATCH, EPOCHS = 16, 32, 4096, 8
RATE, CLIP, ENTROPY = 0.01, 0.2, 0.01
MOST_DECISIONS = 20_000_000
Among = Callable[[Behavior], Behavior]
"""Sets the learners among any other behaviours that the study has."""


@dataclass
class _Turn:
    """One round: everyone's reward, and what the learners saw and picked."""

    ids: Codes
    worth: Floats
    learners: Codes
    features: Floats
    picks: Codes


@dataclass
class _Episode:
    names: list[str] = field(default_factory=list)
    by_round: dict[int, list[_Turn]] = field(default_factory=dict)

    def watch(self, played: Round, after: State, everyone: Decisions) -> None:
        scenario, own = played.scenario, played.decisions.sources == bit("learned")
        self.names, features = features_of(played.seen.among(own))
        picks = [
            np.searchsorted(levels(part), played.decisions.actions[part.name][own])
            for part in parts(*scenario.items())
        ]
        reward = scenario.reward(after, everyone.actions, played.draws.among(after.ids))
        if np.shape(reward) != after.ids.shape or not np.isfinite(reward).all():
            raise SociumError("The scenario's reward must be one finite number for each agent.")
        learners = np.flatnonzero(everyone.sources == bit("learned"))
        turn = _Turn(after.ids, np.array(reward, float), learners, features, np.column_stack(picks))
        self.by_round.setdefault(played.draws.round, []).append(turn)

    def experience(self, discount: float) -> tuple[Floats, Codes, Floats, float]:
        """Features, picks and returns, and the mean reward. A round leads to the next step's."""
        turns = [turn for chain in self.by_round.values() for turn in chain]
        if not len(rewards := np.concatenate([turn.worth[turn.learners] for turn in turns])):
            raise SociumError("No agent with the learned behaviour ever acts, so none can learn.")
        for chain in self.by_round.values():
            for later, turn in zip(chain[::-1], chain[-2::-1], strict=False):
                turn.worth += discount * np.append(later.worth, 0)[places_in(later.ids, turn.ids)]
        return (
            np.concatenate([turn.features for turn in turns]),
            np.concatenate([turn.picks for turn in turns]),
            np.concatenate([turn.worth[turn.learners] for turn in turns]),
            float(rewards.mean()),
        )


def train(
    simulation: Simulation, spec: LearnedSpec, among: Among, on_episode: Callable[[], None]
) -> tuple[Policy, list[float]]:
    """The policy, and the mean reward of a decision in each episode, the first being at random."""
    torch = require("torch", "learning")
    scenario = simulation.scenario_at(0)
    if (count := scenario.size * simulation.steps * scenario.rounds()) > MOST_DECISIONS:
        raise SociumError(
            f"An episode would have {count:,} decisions, and the limit is {MOST_DECISIONS:,}. "
            "Train with fewer agents or steps, and then raise them: an edit keeps the policy."
        )
    simulation = replace(simulation, seed=spec.seed)
    luck, rewards, learner = np.random.default_rng(abs(spec.seed)), [], None
    for number in range(spec.episodes + 1):
        behavior = among(LearnedBehavior(learner.policy()) if learner else Guessing())
        # Replicates below zero are worlds that no run meets.
        course, episode = Course.begin(simulation, -1 - number), _Episode()
        for _ in range(simulation.steps):
            course.advance(behavior, episode.watch)
        features, picks, returns, reward = episode.experience(spec.discount)
        rewards.append(reward)
        learner = learner or _Learner(torch, _untrained(scenario, episode.names, features, luck))
        if number < spec.episodes:
            some = luck.permutation(len(picks))[:BATCH]
            sizes = [len(levels(part)) for part in parts(*scenario.items())]
            with _one_thread(torch):
                learner.improve(features[some], picks[some], returns[some], sizes)
            on_episode()
    assert learner
    return learner.policy(), rewards


@contextmanager
def _one_thread(torch: Any) -> Iterator[None]:
    """The network is too small to gain from more, and its weights would depend on how many."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _untrained(
    scenario: Scenario[Any], names: Sequence[str], features: Floats, luck: np.random.Generator
) -> Policy:
    outputs, count = outputs_of(scenario), len(names)
    return Policy(
        features=np.array(names),
        outputs=np.array(outputs),
        edges=np.quantile(features, np.arange(1, BANDS) / BANDS, axis=0).T,
        centre=features.mean(axis=0),
        scale=np.where(np.ptp(features, axis=0), features.std(axis=0), 1),
        bands=luck.normal(0, 0.1, (count * BANDS, HIDDEN)),
        slopes=luck.normal(0, count**-0.5, (count, HIDDEN)),
        head=np.zeros((HIDDEN, len(outputs))),
        bias=np.zeros(len(outputs)),
    )


class _Learner:
    def __init__(self, torch: Any, start: Policy) -> None:
        self._torch, self._start = torch, start
        weights = {name: getattr(start, name) for name in ("bands", "slopes", "head", "bias")}
        self._weights = {name: torch.tensor(w, requires_grad=True) for name, w in weights.items()}
        self._optimiser = torch.optim.Adam(self._weights.values(), RATE)

    def policy(self) -> Policy:
        return replace(
            self._start, **{n: w.detach().numpy().copy() for n, w in self._weights.items()}
        )

    def improve(self, features: Floats, picks: Codes, returns: Floats, sizes: list[int]) -> None:
        torch, own = self._torch, self._weights
        bands, scores = self._start.encoded(features)
        inputs = np.zeros((len(bands), len(own["bands"])))
        np.put_along_axis(inputs, bands, 1, axis=1)
        x, z, taken, gain = map(torch.tensor, (inputs, scores, picks, returns - returns.mean()))
        # The baseline is what the situation alone predicts, by ridge regression on its bands.
        gain -= x @ torch.linalg.solve(x.T @ x + 10 * torch.eye(x.shape[1]), x.T @ gain)
        gain /= gain.std(correction=0) + 1e-9
        before = None
        for _ in range(EPOCHS):
            logits = (x @ own["bands"] + z @ own["slopes"]).tanh() @ own["head"] + own["bias"]
            logs = [part.log_softmax(1) for part in logits.split(sizes, 1)]
            chosen: Any = sum(log.gather(1, taken[:, [n]])[:, 0] for n, log in enumerate(logs))
            before = chosen.detach() if before is None else before
            ratio = (chosen - before).exp()
            kept = torch.minimum(ratio * gain, ratio.clamp(1 - CLIP, 1 + CLIP) * gain).mean()
            entropy = -sum((log.exp() * log).sum(1).mean() for log in logs)
            self._optimiser.zero_grad()
            (-kept - ENTROPY * entropy).backward()
            self._optimiser.step()
