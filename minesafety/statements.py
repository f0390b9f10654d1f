"""Queries that every live batch makes, built once: Django takes ten times as long to build them as they take to run."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.db import connection
from django.db.models import QuerySet, Value


@dataclass(frozen=True)
class _Blank:
    name: str


class Statement:
    """Decorates a function that returns a query, which must depend on its arguments alone.

    It is built again for each set of positional arguments. Those given by name are numbers that may differ every time.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self._build = build
        self._compiled = lru_cache(maxsize=256)(self._compile)

    def rows(self, *fixed: Hashable, **numbers: int) -> list[Any]:
        """Of a `values_list` of plain numbers and text."""
        with connection.cursor() as cursor:
            cursor.execute(*self._filled(fixed, numbers)[1:])
            return cursor.fetchall()

    def instances(self, *fixed: Hashable, **numbers: int) -> list[Any]:
        """Of a query with no `select_related`."""
        model, sql, parameters = self._filled(fixed, numbers)
        return list(model._base_manager.raw(sql, parameters))

    def _filled(self, fixed: tuple[Hashable, ...], numbers: dict[str, int]) -> tuple[Any, str, list[Any]]:
        model, sql, parameters = self._compiled(fixed, tuple(numbers))
        return model, sql, [numbers[one.name] if isinstance(one, _Blank) else one for one in parameters]

    def _compile(self, fixed: tuple[Hashable, ...], names: tuple[str, ...]) -> tuple[Any, str, Sequence[Any]]:
        query = self._build(*fixed, **{name: Value(_Blank(name)) for name in names})
        return query.model, *query.query.sql_with_params()
