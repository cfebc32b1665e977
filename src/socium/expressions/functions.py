"""The table of functions, which checking, wording and the reference all read."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from socium.errors import suggest
from socium.expressions.syntax import Mistake, Node
from socium.expressions.terms import Kind, Term

B = TypeVar("B", bound=Callable[..., Term])

_OTHER_NAMES = {
    "avg": "mean", "average": "mean", "fraction": "share", "proportion": "share", "len": "count",
    "total": "sum", "std": "sd", "stdev": "sd", "clamp": "clip", "sigmoid": "logistic",
    "expit": "logistic", "ln": "log", "int": "floor", "random": "uniform", "rand": "uniform",
    "bernoulli": "chance", "randint": "integer", "choice": "choose", "categorical": "choose",
    "softmax": "logit", "argmax": "best", "coalesce": "otherwise", "isnan": "missing",
    "mode": "commonest", "prev": "lag", "previous": "lag", "rolling": "recent",
}  # fmt: skip


@dataclass(frozen=True)
class Function:
    name: str
    build: Callable[..., Term]
    """Takes the compiler, and then each argument as a node."""
    words: str
    gives: Kind | None
    """None if it follows the arguments."""

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.Signature([*inspect.signature(self.build).parameters.values()][1:])

    @property
    def usage(self) -> str:
        shown = {"VAR_POSITIONAL": "{}...", "VAR_KEYWORD": "OPTION=x...", "KEYWORD_ONLY": "{}="}
        names = [
            shown.get(own.kind.name, "{}" if own.default is own.empty else "[{}]").format(name)
            for name, own in self.signature.parameters.items()
        ]
        return f"{self.name}({', '.join(names)})"

    def bound(self, call: Node) -> inspect.BoundArguments:
        known = self.signature.parameters
        if not any(own.kind is own.VAR_KEYWORD for own in known.values()):
            for name, _ in call.named:
                if name not in known:
                    hint = f"{suggest(name, known)} " * bool(known)
                    raise Mistake(f"there is no argument {name!r}. {hint}Use {self.usage}.", call)
        try:
            return self.signature.bind(*call.parts, **dict(call.named))
        except TypeError:
            raise Mistake(f"these arguments do not fit {self.usage}.", call) from None


FUNCTIONS: dict[str, Function] = {}


def function(name: str, gives: Kind | None, words: str) -> Callable[[B], B]:
    """`words` say it plainly, with its arguments by name, and `{who}` for those it is about."""

    def register(build: B) -> B:
        FUNCTIONS[name] = Function(name, build, words, gives)
        return build

    return register


def documented(build: B, about: str) -> B:
    build.__doc__ = about
    return build


def called(call: Node) -> Function:
    if call.value in FUNCTIONS:
        return FUNCTIONS[call.value]
    if call.value in ("where", "ifelse", "if_else", "iif"):
        hint = "Write: A if CONDITION else B."
    elif call.value in _OTHER_NAMES:
        hint = f"Use {FUNCTIONS[_OTHER_NAMES[call.value]].usage}."
    else:
        hint = suggest(call.value, FUNCTIONS)
    raise Mistake(f"there is no function {call.value!r}. {hint}", call)
