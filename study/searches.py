"""The study's search as the chapters call it: on a whole table, or to one length in each fold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from sklearn.base import BaseEstimator, clone

from mmp.arrays import Columns, Floats, Labels, named_columns
from mmp.equations.library import Library, build_library
from mmp.equations.paths import SearchPath
from mmp.equations.search import STUDY, Settings, screen, search_pool, strengths
from mmp.equations.terms import Evaluator, Form
from mmp.tables import Table

# The settings of the study's earlier edition.
STUDY_476 = Settings(z_cap=4.0, penalty=0.3, arity=2)


def library_of(table: Table, settings: Settings = STUDY) -> Library:
    """The library of all of a table's rows.

    >>> from mmp import load
    >>> len(library_of(load("study")))
    1080
    """
    columns = named_columns(table.features, table.features.columns)
    return build_library(columns, table.model_features, settings.arity, settings.z_cap)


def search_library(library: Library, y: Floats, settings: Settings = STUDY) -> list[Form]:
    """Screen a library and search it. Entry k - 1 of the result has k terms."""
    pool = library.take(screen(library, strengths(library.values, y), settings.pool))
    return search_pool(pool, y, settings)


def search(table: Table, settings: Settings = STUDY) -> list[Form]:
    """The best form of each length, chosen on all of a table's rows."""
    return search_library(library_of(table, settings), table.scores, settings)


class SearchAmong(SearchPath):
    """The search among given terms, where ``SearchPath`` builds its own from the training rows."""

    def __init__(self, settings: Settings, library: Form) -> None:
        super().__init__(settings)
        self.library = library

    def _search(
        self, columns: Columns, y: Floats, groups: Labels | None, grid: Sequence[Settings]
    ) -> list[tuple[Settings, list[Form]]]:
        terms = tuple(term for term in self.library if term.features <= set(columns))
        library = Library.of(terms, Evaluator(terms)(columns))
        return [(settings, search_library(library, y, settings)) for settings in grid]


class FullLength(BaseEstimator):
    """A path's last column: the search run to ``max_terms``, or to where it stopped."""

    def __init__(self, path: SearchPath) -> None:
        self.path = path

    def fit(self, X: Any, y: Floats, groups: Labels, models: Labels | None = None) -> Self:
        self.path_ = clone(self.path).fit(X, y, groups, models)
        self.form_ = self.path_.choices_[-1][1]
        return self

    def predict(self, X: Any, models: Labels | None = None) -> Floats:
        return self.path_.predict(X, models)[:, -1]


def study_search(max_terms: int, settings: Settings = STUDY) -> SearchPath:
    """The study's search on the training rows, for lengths 1 to ``max_terms``."""
    return SearchPath(replace(settings, max_terms=max_terms))
