"""Predictors that search on their training rows, and predict with every length at once."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, clone

from mmp.arrays import Columns, Floats, Labels, named_columns
from mmp.equations.equation import Equation, fit_equation, guarded, prune
from mmp.equations.fixed_form import FixedPath
from mmp.equations.inputs import learn_inputs
from mmp.equations.library import EmptyLibraryError
from mmp.equations.search import STUDY, Settings, search_grid
from mmp.equations.terms import Form
from mmp.tables import Table
from mmp.validation import HeldOutDatasets, cross_validate


class SearchPath(BaseEstimator):
    """The study's search. ``predict`` gives a column for each setting and length."""

    def __init__(
        self,
        settings: Settings | Sequence[Settings] = STUDY,
        model_features: Collection[str] | None = None,
    ) -> None:
        self.settings = settings
        self.model_features = model_features

    def fit(
        self, X: Any, y: Floats, groups: Labels | None = None, models: Labels | None = None
    ) -> Self:
        grid = [self.settings] if isinstance(self.settings, Settings) else self.settings
        self.inputs_ = learn_inputs(
            named_columns(X, X.columns), y, groups, models, self.model_features
        )
        self.training_ = self.inputs_.columns(X, models), y
        try:
            found = self._search(self.training_[0], y, groups, grid)
        except EmptyLibraryError:
            found = [(settings, []) for settings in grid]
        self.choices_: list[tuple[Settings, Form]] = []
        self.paths_ = []
        for settings, forms in found:
            # A search that stops early repeats its last form, so every fold has every column.
            padded = forms + (forms[-1:] or [()]) * (settings.max_terms - len(forms))
            self.choices_ += [(settings, form) for form in padded]
            self.paths_.append(
                FixedPath(padded, settings.penalty, settings.clipping).fit(*self.training_)
            )
        return self

    def predict(self, X: Any, models: Labels | None = None) -> Floats:
        columns = self.inputs_.columns(X, models)
        return np.hstack([path.predict(columns) for path in self.paths_])

    def equation(self, column: int, pruned: bool = False) -> Equation:
        """The equation behind a column of ``predict``, bounded by the training scores."""
        (settings, form), (columns, y) = self.choices_[column], self.training_
        bounds = float(y.min()), float(y.max())
        equation = fit_equation(
            form, columns, y, settings.penalty, bounds=bounds, winsor=settings.clipping
        )
        if pruned:
            # The study's 0.002 of MCC, as a share of whatever range these scores have.
            equation = prune(
                equation, columns, y, settings.penalty, 0.002 * np.ptp(y), settings.clipping
            )
        return guarded(equation, columns, self.inputs_)

    def _search(
        self, columns: Columns, y: Floats, groups: Labels | None, grid: Sequence[Settings]
    ) -> list[tuple[Settings, list[Form]]]:
        """For each of the grid, the settings as used and the form of each length."""
        found = search_grid(columns, y, self.inputs_.model_features, grid)
        return list(zip(grid, found, strict=True))

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))


class InnerChoice(BaseEstimator):
    """Chooses a path's column, so a length and settings, by inner folds of whole datasets.

    Each inner fold searches afresh. The shortest equation wins among those whose inner R²
    is within 0.001 of the best.
    """

    def __init__(self, path: SearchPath, folds: int = 4, seed: int = 0) -> None:
        self.path = path
        self.folds = folds
        self.seed = seed

    def fit(self, X: pl.DataFrame, y: Floats, groups: Labels, models: Labels | None = None) -> Self:
        table = Table(groups, np.full(len(y), "") if models is None else models, y, X)
        inner = HeldOutDatasets(min(self.folds, len(set(groups))), self.seed)
        predictions = cross_validate(self.path, table, inner).predictions
        self.errors_ = np.mean((predictions - y[:, None]) ** 2, axis=0)
        self.path_ = clone(self.path).fit(X, y, groups, models)
        relative = np.round(self.errors_ / (y.var() or 1), 9)
        close = np.flatnonzero(relative <= relative.min() + 0.001)
        self.column_ = int(min(close, key=lambda c: (len(self.path_.choices_[c][1]), relative[c])))
        self.settings_, self.form_ = self.path_.choices_[self.column_]
        return self

    def predict(self, X: Any, models: Labels | None = None) -> Floats:
        return self.path_.predict(X, models)[:, self.column_]


def term_stability(
    selections: Iterable[Sequence[str]], required: Iterable[str] = ()
) -> pl.DataFrame:
    """How many folds chose each term. ``required`` terms are listed even at zero."""
    lists = list(selections)
    counts = Counter(dict.fromkeys(required, 0))
    counts.update(name for names in lists for name in set(names))
    rows = [(name, count, count / max(len(lists), 1)) for name, count in counts.items()]
    schema = {"term": pl.String, "folds": pl.Int64, "frequency": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row").sort("folds", "term", descending=[True, False])
