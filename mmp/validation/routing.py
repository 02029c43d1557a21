"""Fitting and predicting on a table, with the rows' labels handed to whoever asks for them.

A predictor asks by naming ``groups`` or ``models`` as an argument. One that is wrapped, in a
pipeline or a grid search for instance, is reached by scikit-learn's metadata routing.
"""

import inspect
from collections.abc import Callable, Set
from functools import cache
from itertools import product
from typing import Any, ClassVar
from warnings import warn

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone, is_regressor
from sklearn.metrics import get_scorer, r2_score
from sklearn.utils.metadata_routing import MetadataRequest, MetadataRouter, get_routing_for_object

from mmp.arrays import Floats
from mmp.tables import Table

_LABELS = frozenset({"groups", "models"})
# A scorer's name, or what `make_scorer` returns. A user's function calls `predict` as it likes.
_SKLEARN_SCORING = (str, type(get_scorer("r2")))


class LabelledRegressorMixin(RegressorMixin):
    """For a regressor whose ``predict`` takes labels, so that ``score`` must take them too."""

    __metadata_request__score: ClassVar = {"groups": True, "models": True}

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, models: Any = None
    ) -> float:
        """The R² of the predictions."""
        labels = {"groups": groups, "models": models}
        predicted = self.predict(X, **{name: labels[name] for name in _named_labels(self.predict)})
        return float(r2_score(y, predicted, sample_weight=sample_weight))


def fit_on(predictor: Any, table: Table) -> Any:
    """Fit a fresh copy of ``predictor`` on all of a table's rows."""
    fresh = clone(predictor)
    withheld = set() if _named_labels(fresh.fit) else _request_labels_inside(fresh)
    _call(fresh, "fit", table, table.scores, withheld=withheld)
    return fresh


def predict_on(fitted: Any, table: Table) -> Floats:
    """A fitted predictor's predictions for a table's rows, before any bound."""
    if _is_search(fitted):
        # A grid search routes labels to `fit` but not to `predict`, so its winner is asked.
        fitted = fitted.best_estimator_
    method = "predict_unbounded" if hasattr(fitted, "predict_unbounded") else "predict"
    return np.asarray(_call(fitted, method, table), dtype=float)


def never_learns_models(predictor: Any) -> bool:
    """Whether this is a scikit-learn regressor in which nothing asks for ``models``."""
    if not (isinstance(predictor, BaseEstimator) and is_regressor(predictor)):
        return False
    parts = [predictor, *predictor.get_params().values()]
    return not any("models" in _named_labels(part.fit) for part in parts if hasattr(part, "fit"))


def _is_search(predictor: Any) -> bool:
    return type(predictor).__module__.startswith("sklearn.model_selection")


class _LabelledScorer:
    """scikit-learn's own scorers call ``predict`` without the models, so every score would fail."""

    def __init__(self, scoring: Any) -> None:
        self.scorer = get_scorer(scoring)

    def __call__(self, fitted: Any, X: Any, y: Floats, groups: Any, models: Any) -> float:
        said = _call(fitted, "predict", Table(groups, models, y, X))
        return float(self.scorer(_Echo(), said, y))

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        for name in _LABELS:
            request.score.add_request(param=name, alias=True)
        return request


class _Echo(RegressorMixin, BaseEstimator):
    """Hands a scorer predictions that are already made."""

    def predict(self, said: Floats) -> Floats:
        return said


def _call(
    predictor: Any, method: str, table: Table, *targets: Floats, withheld: Set[str] = frozenset()
) -> Any:
    function = getattr(predictor, method)
    labels = {"groups": table.datasets, "models": table.models}
    if named := _named_labels(function):
        return function(table.features, *targets, **{name: labels[name] for name in named})
    if not (routed := _routed_labels(predictor, method) - withheld):
        return function(table.features, *targets)
    with config_context(enable_metadata_routing=True):
        return function(table.features, *targets, **{name: labels[name] for name in routed})


def _request_labels_inside(wrapper: Any) -> set[str]:
    """Turn the arguments that wrapped predictors name into requests, unless they were declined.

    Returns the labels to withhold from ``fit``, since they could not reach ``predict`` later.
    """
    wanted: dict[str, set[str]] = {"fit": set(), "predict": set(), "score": set()}
    for inner, method in product(wrapper.get_params().values(), wanted):
        if not isinstance(inner, BaseEstimator) or not hasattr(inner, method):
            continue
        for name in _named_labels(getattr(inner, method)):
            with config_context(enable_metadata_routing=True):
                own = getattr(get_routing_for_object(inner), method, None)
                if own is not None and own.requests.get(name) in (None, True):
                    getattr(inner, f"set_{method}_request")(**{name: True})
                    wanted[method].add(name)
    if not any(wanted.values()):
        return set()
    asked = wrapper.estimator if _is_search(wrapper) else wrapper
    if hasattr(asked, "predict"):
        reached = _named_labels(asked.predict) | _routed_labels(asked, "predict")
        withheld = wanted["predict"] - reached
    else:  # An unfitted stack, whose final estimator would be handed the labels and refuse them.
        withheld = wanted["fit"]
    passed = wanted["predict"] - withheld
    if passed and _is_search(wrapper) and isinstance(wrapper.scoring, _SKLEARN_SCORING):
        wrapper.scoring = _LabelledScorer(wrapper.scoring)
    if lost := (wanted["fit"] - _routed_labels(wrapper, "fit")) | withheld:
        warn(
            f"{type(wrapper).__name__} does not route {' and '.join(sorted(lost))} to the "
            "predictor inside it, which may then score differently than it does alone",
            stacklevel=3,
        )
    return withheld


def _routed_labels(wrapper: Any, method: str) -> set[str]:
    if inspect.Parameter.VAR_KEYWORD not in _parameters(getattr(wrapper, method)).values():
        return set()
    try:
        with config_context(enable_metadata_routing=True):
            routing = get_routing_for_object(wrapper)
    except NotImplementedError:  # how scikit-learn's AdaBoost says that it routes nothing
        return set()
    return set(routing.consumes(method, _LABELS)) if isinstance(routing, MetadataRouter) else set()


def _named_labels(method: Callable[..., Any]) -> frozenset[str]:
    return _LABELS.intersection(_parameters(method))


def _parameters(method: Callable[..., Any]) -> dict[str, Any]:
    """The kind of each parameter, by name."""
    return _cached_parameters(getattr(method, "__func__", method))


# Reading a signature takes longer than many of the fits in a protocol with hundreds of folds.
@cache
def _cached_parameters(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: p.kind for name, p in inspect.signature(function).parameters.items()}
