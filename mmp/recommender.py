"""``mmp.Recommender``: from a table of results to a ranking of its models on a new dataset."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import ceil, inf
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.stats import skew
from sklearn.linear_model import RidgeCV

from mmp.arrays import Floats, Indices, named_columns, round_off_noise
from mmp.files import check_format, write_whole
from mmp.tables import Table, read_table
from mmp.validation import HeldOutDatasets
from mmp.validation.grid import dataset_grid, observed_grid

FORMAT, VERSION = "mmp-recommender", 1
COVERAGE = 0.9
_FOLDS, _FEWEST_DATASETS = 10, 5
_PENALTIES = np.logspace(-1, 5, 13)


@dataclass(frozen=True)
class _Scale:
    """How a quantity enters the regression. One with a long tail enters as a logarithm."""

    low: float
    median: float
    high: float
    offset: float | None

    @classmethod
    def of(cls, values: Floats) -> Self:
        values = values[np.isfinite(values)]
        low, median, high = np.quantile(values, [0, 0.5, 1]).tolist()
        if not (0 <= low < high and skew(values / high) > 2):
            return cls(low, median, high, None)
        return cls(low, median, high, 0.0 if low else float(values[values > 0].min()))

    def forward(self, values: Any) -> Floats:
        """A gap becomes the median, and nothing goes beyond the range that was seen."""
        values = np.clip(np.where(np.isnan(values), self.median, values), self.low, self.high)
        return values if self.offset is None else np.log(values + self.offset)

    def back(self, values: Floats) -> Floats:
        return values if self.offset is None else np.exp(values) - self.offset


@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """Ranks the models of a table of results for a new dataset, from that dataset's features.

    Ridge regression predicts how hard the dataset is, and how far each model departs from that.
    Features that do not tell the models apart are shrunk away, which leaves the order of their
    means. The 90% intervals are cross-validated errors pooled over datasets, each scaled by the
    error to expect there. They have no exact guarantee.

    >>> import mmp
    >>> recommender = mmp.Recommender.fit(mmp.load("measured").keep(["can_cor"]))
    >>> hard, easy = (recommender.rank({"can_cor": value}) for value in (0.2, 0.9))
    >>> easy.columns, hard["score"].max() < easy["score"].min()
    (['model', 'score', 'low', 'high'], True)
    """

    models: tuple[str, ...] = ()
    features: Mapping[str, _Scale] = field(default_factory=dict)
    score_name: str = "score"
    lower_is_better: bool = False
    _bounds: tuple[float, float] = (-inf, inf)
    _scale: _Scale = _Scale(0, 0, 0, None)
    # Each has a column for each model. The first two have a row for the intercept and one for each
    # feature, and predict the score and the logarithm of the size of its error. The last has a
    # row for each dataset: its held-out errors, in units of that size.
    _weights: Floats = field(default_factory=lambda: np.zeros(0))
    _size_weights: Floats = field(default_factory=lambda: np.zeros(0))
    _errors: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def fit(cls, table: Any) -> Self:
        """A recommender fitted to a table's scores and dataset features, in any units.

        Scores with a long tail, such as run times, are fitted as logarithms. It then predicts the
        typical score, in which a rare timeout weighs far less than in the mean.

        :param table: A table from :func:`~mmp.read_table`, or anything that function reads.
        """
        table = table if isinstance(table, Table) else read_table(table)
        scale = _Scale.of(table.scores)
        first, models, scores = dataset_grid(
            scale.forward(table.scores), table.datasets, table.models
        )
        sources = len(first) - sum(
            max(len({*family} & {*table.datasets[first]}) - 1, 0) for family in table.siblings
        )
        if sources < _FEWEST_DATASETS:
            raise ValueError(
                f"a recommender needs {_FEWEST_DATASETS} unrelated datasets, and the table has "
                f"{sources}"
            )
        columns = {
            name: values[first]
            for name, values in named_columns(table.features, table.dataset_features).items()
        }
        features = {
            name: _Scale.of(values)
            for name, values in columns.items()
            if len(np.unique(values[np.isfinite(values)])) > 1
        }
        X = np.column_stack(
            [np.ones(len(first)), *(each.forward(columns[n]) for n, each in features.items())]
        )
        folds = list(HeldOutDatasets(min(_FOLDS, sources)).split(table.take(first)))

        means = scores.mean(axis=0) * (1 if table.lower_is_better else -1)
        # The best quarter of the models say how hard a dataset is: a weak one can fail on any.
        strong = np.argsort(round_off_noise(means), kind="stable")[: ceil(len(models) / 4)]

        def held_out(targets: Floats) -> Floats:
            predicted = np.empty_like(targets)
            for _, train, test in folds:
                predicted[test] = X[test] @ _regress(X[train], targets[train], strong)
            return predicted

        # A cell that was never run is filled in for the regression, but has no error to show.
        measured = ~np.isnan(observed_grid(table.scores, table.datasets, table.models))
        errors = np.where(measured, scores - held_out(scores), np.nan)
        least = np.nanmean(np.abs(errors)) / 5 or 1  # keeps an interval from closing altogether
        sizes = np.log(np.abs(errors) + least)
        sizes = np.where(measured, sizes, np.nanmean(sizes, axis=0))
        low, high = table.bounds
        return cls(
            tuple(models),
            features,
            table.score_name,
            table.lower_is_better,
            (max(low, 0) if scale.offset is not None else low, high),
            scale,
            _regress(X, scores, strong),
            _regress(X, sizes, strong),
            errors / np.exp(held_out(sizes)),
        )

    def rank(self, features: Mapping[str, float | None]) -> pl.DataFrame:
        """The models, best first, each with its ``score`` and interval from ``low`` to ``high``.

        :param features: One dataset's features by name. For one that is None or NaN the table's
            median stands in, and for one beyond the table's range, the end of that range.
        """
        if not self.models:
            raise ValueError("this recommender is empty; use the one that `fit` or `load` returns")
        # Every dataset weighs the same, so the allowance for a finite sample counts datasets.
        tail = max(1 - COVERAGE * (1 + 1 / len(self._errors)), 0) / 2
        below, above = np.nanquantile(self._errors, [tail, 1 - tail])
        misses = np.array([[0], [min(below, 0)], [max(above, 0)]])
        score, low, high = self._missed_by(misses, features)
        # On an easy dataset the bound would tie the best models, so they are ranked without it.
        unbounded = round_off_noise(self._inputs(features) @ self._weights)
        order = np.argsort(unbounded if self.lower_is_better else -unbounded, kind="stable")
        return pl.DataFrame({"model": self.models, "score": score, "low": low, "high": high})[order]

    def scenarios(self, features: Mapping[str, float | None]) -> dict[str, Floats]:
        """Each model's scores if the errors made on each of the table's datasets recurred."""
        usual = np.nanmean(self._errors, axis=1, keepdims=True)
        errors = np.where(np.isnan(self._errors), usual, self._errors)
        return dict(zip(self.models, self._missed_by(errors, features).T, strict=True))

    def explain(self, features: Mapping[str, float | None], model: str) -> pl.DataFrame:
        """Terms that add up to a model's score: that of a median dataset, and each feature's."""
        weights, usual = self._weights[:, self.models.index(model)], dict.fromkeys(self.features)
        start = self._inputs(usual)
        # Taken in turn, the steps add up even for a score that is fitted as a logarithm.
        steps = np.append(start @ weights, ((self._inputs(features) - start) * weights)[1:])
        totals = self._scale.back(steps.cumsum())
        parts = np.diff(totals, prepend=0).tolist()
        terms = sorted(zip(self.features, parts[1:], strict=True), key=lambda term: -abs(term[1]))
        if clipped := float(np.clip(totals[-1], *self._bounds) - totals[-1]):
            terms.append(("clip to the score's range", clipped))
        return pl.DataFrame(
            [("intercept", parts[0]), *terms], ["term", "contribution"], orient="row"
        )

    def _inputs(self, features: Mapping[str, Any]) -> Floats:
        values = named_columns(features, list(self.features))
        return np.hstack([1, *(each.forward(values[n]) for n, each in self.features.items())])

    def _missed_by(self, errors: Floats, features: Mapping[str, float | None]) -> Floats:
        x = self._inputs(features)
        scores = x @ self._weights + np.exp(x @ self._size_weights) * errors
        return np.clip(self._scale.back(scores), *self._bounds)

    def __repr__(self) -> str:
        typical = "" if self._scale.offset is None else "typical "
        return (
            f"Recommender({typical}{self.score_name} of {len(self.models)} models, from "
            f"{len(self.features)} features of {len(self._errors)} datasets)"
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the recommender as JSON, which every later release will read."""

        def plain(values: Any, digits: int) -> Any:
            # Processors disagree on the last digits, which would make each refit a change.
            if np.ndim(values):
                return [plain(value, digits) for value in values]
            return float(f"{values:.{digits}g}") if np.isfinite(values) else None

        saved = {
            "format": FORMAT,
            "version": VERSION,
            "models": self.models,
            "features": {name: vars(each) for name, each in self.features.items()},
            "score": vars(self._scale) | {"name": self.score_name},
            "lower_is_better": bool(self.lower_is_better),
            "bounds": plain(self._bounds, 17),
            "weights": plain(self._weights, 9),
            "size_weights": plain(self._size_weights, 9),
            "errors": plain(self._errors, 4),
        }
        write_whole(Path(path), json.dumps(saved, separators=(",", ":"), allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what :meth:`save` wrote. The file is only data, so nothing in it is run."""
        try:
            saved = json.loads(Path(path).read_bytes())
            check_format(saved, FORMAT, VERSION)
            name, (low, high) = saved["score"].pop("name"), saved["bounds"]
            loaded = cls(
                tuple(saved["models"]),
                {name: _Scale(**each) for name, each in saved["features"].items()},
                name,
                saved["lower_is_better"],
                (-inf if low is None else low, inf if high is None else high),
                _Scale(**saved["score"]),
                *(np.array(saved[part], float) for part in ("weights", "size_weights", "errors")),
            )
            if np.isnan([*loaded.scenarios(dict.fromkeys(loaded.features)).values()]).any():
                raise ValueError("some of its numbers are missing")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{path}: cannot be read as a recommender: {cause}") from None
        return loaded


def _regress(X: Floats, targets: Floats, strong: Indices) -> Floats:
    """Weights for ``X``, whose first column is ones, with a column for each of the targets'.

    The mean of the ``strong`` targets, and each target's departure from it, get the penalty that
    suits them.
    """
    centre, spread = X[:, 1:].mean(axis=0), X[:, 1:].std(axis=0)
    spread[np.ptp(X[:, 1:], axis=0) == 0] = inf
    weights = np.zeros((len(centre), targets.shape[1]))
    level = targets[:, strong].mean(axis=1, keepdims=True)
    for part in (level, targets - level) if len(centre) else ():
        ridge = RidgeCV(_PENALTIES).fit((X[:, 1:] - centre) / spread, part)
        weights += np.atleast_2d(ridge.coef_ / spread).T
    return np.vstack([targets.mean(axis=0) - centre @ weights, weights])
