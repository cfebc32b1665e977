"""Columns that are made only if they are read, since most measures read few of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, cast

from numpy.typing import NDArray

_Columns = dict[str, NDArray[Any]]


def lazily(names: Iterable[str], make: Callable[[str], NDArray[Any]]) -> _Columns:
    """It passes for a dict that is only read. Never hand it to a researcher's code."""
    return cast(_Columns, _Lazy(names, make))


def rows_of(columns: _Columns, places: NDArray[Any]) -> _Columns:
    """They are as lazy as the columns that they come from."""
    if isinstance(columns, _Lazy):
        return lazily(columns, lambda name: columns[name].take(places, axis=0))
    return {name: values.take(places, axis=0) for name, values in columns.items()}


class _Lazy(Mapping[str, NDArray[Any]]):
    def __init__(self, names: Iterable[str], make: Callable[[str], NDArray[Any]]) -> None:
        self._made: dict[str, NDArray[Any] | None] = dict.fromkeys(names)
        self._make = make

    def __getitem__(self, name: str) -> NDArray[Any]:
        if (values := self._made[name]) is None:
            values = self._made[name] = self._make(name)
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._made

    def __iter__(self) -> Iterator[str]:
        return iter(self._made)

    def __len__(self) -> int:
        return len(self._made)

    def __or__(self, other: _Columns) -> _Columns:
        return dict(self) | other

    def __ror__(self, other: _Columns) -> _Columns:
        return other | dict(self)
