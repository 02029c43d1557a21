"""What an equation must beat: group means, the nearest datasets, and opaque regressors."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from mmp.arrays import Floats, Labels, label_means
from mmp.validation.grid import dataset_grid
from mmp.validation.routing import LabelledRegressorMixin
from mmp.validation.scores import pearson


def _label_medians(values: Floats, labels: Labels) -> dict[str, float]:
    return {str(label): float(np.median(values[labels == label])) for label in np.unique(labels)}


_CENTRES: dict[str, Any] = {"mean": (np.mean, label_means), "median": (np.median, _label_medians)}


class GroupCentre(LabelledRegressorMixin, BaseEstimator):
    """The training mean or median: overall, or ``by`` ``"model"`` or ``"dataset"``.

    A label that training never saw gets the overall centre.

    >>> import numpy as np
    >>> from mmp.validation import GroupCentre
    >>> y, labels = np.array([0.2, 0.4, 0.9]), np.array(["SVM", "SVM", "tree"])
    >>> fitted = GroupCentre("model").fit(None, y, groups=None, models=labels)
    >>> fitted.predict(None, groups=None, models=["SVM", "unseen"])
    array([0.3, 0.5])
    """

    def __init__(self, by: str | None = None, centre: str = "mean") -> None:
        self.by = by
        self.centre = centre

    def fit(self, X: Any, y: Floats, groups: Labels, models: Labels) -> Self:
        if self.by not in (None, "model", "dataset") or self.centre not in _CENTRES:
            raise ValueError(
                f"cannot take the {self.centre!r} by {self.by!r}: choose 'mean' or 'median', "
                "by 'model', 'dataset' or None"
            )
        overall, by_label = _CENTRES[self.centre]
        self.overall_ = float(overall(y))
        self.centres_ = by_label(y, self._labels(groups, models)) if self.by else {}
        return self

    def predict(self, X: Any, groups: Labels, models: Labels) -> Floats:
        return np.array([self.centres_.get(k, self.overall_) for k in self._labels(groups, models)])

    def _labels(self, groups: Labels, models: Labels) -> Labels:
        return np.asarray(models if self.by == "model" else groups).astype(str)


def forest(seed: int = 0) -> ExtraTreesRegressor:
    """The unreadable reference: extremely randomised trees, with scikit-learn's defaults.

    >>> from mmp.validation import forest
    >>> forest(seed=1)
    ExtraTreesRegressor(random_state=1)
    """
    return ExtraTreesRegressor(100, random_state=seed)


def opaque_models(seed: int = 0) -> dict[str, Any]:
    """The three scikit-learn regressors that the study sets against its equation.

    >>> from mmp.validation import opaque_models
    >>> list(opaque_models())
    ['RidgeCV', 'RandomForest', 'GradientBoosting']
    """
    return {
        "RidgeCV": RidgeCV(alphas=np.logspace(-3, 3, 25)),
        "RandomForest": RandomForestRegressor(100, max_features=0.33, random_state=seed),
        "GradientBoosting": GradientBoostingRegressor(
            n_estimators=50, learning_rate=0.1, max_depth=3, random_state=seed
        ),
    }


class NearestDatasets(LabelledRegressorMixin, BaseEstimator):
    """Averages the nearest training datasets' scores for the same model.

    Features become ranks, each weighted by its squared correlation with the mean score.

    >>> import numpy as np
    >>> from mmp.validation import NearestDatasets
    >>> X, y = np.array([[1.0], [2.0], [9.0]]), np.array([0.5, 0.6, 0.9])
    >>> fitted = NearestDatasets(2).fit(X, y, groups=["a", "b", "c"], models=["SVM"] * 3)
    >>> fitted.predict([[1.5]], models=["SVM"])
    array([0.55])
    """

    def __init__(self, neighbours: int = 8) -> None:
        self.neighbours = neighbours

    def fit(self, X: Any, y: Floats, groups: Labels, models: Labels) -> Self:
        first, self.models_, grid = dataset_grid(y, groups, models)
        self.ranks_ = make_pipeline(
            SimpleImputer(strategy="median", keep_empty_features=True),
            QuantileTransformer(n_quantiles=len(first)),
        )
        ranks = self.ranks_.fit_transform(np.asarray(X)[first])
        self.weights_ = np.array([pearson(column, grid.mean(axis=1)) ** 2 for column in ranks.T])
        nearest = KNeighborsRegressor(min(self.neighbours, len(first)), algorithm="ball_tree")
        self.nearest_ = nearest.fit(ranks * self.weights_, grid)
        return self

    def predict(self, X: Any, models: Labels) -> Floats:
        rows = self.nearest_.predict(self.ranks_.transform(np.asarray(X)) * self.weights_)
        own = np.asarray(models)[:, None] == np.array(self.models_)
        return np.where(own.any(axis=1), (rows * own).sum(axis=1), rows.mean(axis=1))
