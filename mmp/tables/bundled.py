"""The corpora that ship with the package."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from mmp.tables.measured import results_frame, scores_table, siblings
from mmp.tables.table import Table

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the data inside the package; a checkout keeps it beside it.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"

_EDITIONS = {"study": "meta_dataset.csv", "study-476": "meta_dataset_476.csv"}


def load(
    name: str = "study",
    *,
    metric: str = "mcc",
    rows: int | str | None = None,
    rule: str = "default",
) -> Table:
    """Return a corpus as a table.

    :param name: ``"study"`` (484 rows), its earlier edition ``"study-476"``, or ``"measured"``,
        the corpus of this book. Probes are not among the latter's features.
    :param metric: ``mcc``, ``auc``, ``log_loss``, ``accuracy``, ``balanced_accuracy`` or ``f1``.
        Models that cannot give it are left out.
    :param rows: A number of training rows on the learning curves, which leaves out the datasets
        that have fewer, or ``"all"`` for the end of each curve. The features then describe a
        sample of that size. By default, scores are from five folds of at most 2,000 rows.
    :param rule: For a metric of labels: each model's ``"default"`` predictions, or its
        probabilities cut at the class ``"shares"``.

    >>> table = load("study")
    >>> len(table), table.score_name
    (484, 'MCC')
    """
    if name == "measured":
        table = scores_table(results_frame(DATA / "measured", metric, rows, rule), metric)
        return replace(table, siblings=siblings(DATA / "measured"))
    if name not in _EDITIONS:
        raise ValueError(
            f"no corpus is called {name!r}; choose from {', '.join(_EDITIONS)}, measured"
        )
    if (metric, rows, rule) != ("mcc", None, "default"):
        raise ValueError(f"{name} holds only MCC, by the default rule and at one size")
    return scores_table(pl.read_csv(DATA / "study" / _EDITIONS[name], infer_schema_length=None))


def aligned(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """A frame keyed by dataset, and perhaps model, as one row per table row without the keys."""
    keys = [key for key in ("dataset", "model") if key in frame]
    return (
        table.frame.select(keys).join(frame, on=keys, how="left", maintain_order="left").drop(keys)
    )
