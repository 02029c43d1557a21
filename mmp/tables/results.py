"""Reading anyone's results as a Table."""

import re
from collections.abc import Iterable
from dataclasses import replace
from math import inf
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from mmp.reading.cells import Options, listed
from mmp.reading.files import open_cells
from mmp.reading.names import counted, find_column, left_out, plain, quote, remarks
from mmp.reading.screening import lookalikes
from mmp.tables.aslib import read_scenario
from mmp.tables.features import average_repeats, join_features, screen
from mmp.tables.measured import METRICS, read_part, results_frame, siblings
from mmp.tables.metric_column import keep_one_metric
from mmp.tables.runs import Runs, candidates, read_runs
from mmp.tables.table import Table

_COST = re.compile(r"time|error|loss|cost|seconds|^(r?mse|mae|par10|rank)$")


def read_table(
    source: Any,
    *,
    dataset: str | None = None,
    model: str | None = None,
    score: str | None = None,
    lower_is_better: bool | None = None,
    ignore: Iterable[str] = (),
    wide: bool = False,
    features: Any = None,
    metric: str | None = None,
    probes: bool = False,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    **reader_options: Any,
) -> Table:
    """Read results from a file, an ASlib scenario folder, or a polars or pandas frame.

    Columns called dataset, model and score or MCC are found in any letter case. Other numeric
    columns, but for those in ``ignore``, are features: of the dataset if they are constant within
    each dataset, otherwise of the model. With ``wide``, each column but the dataset's holds one
    model's scores, and ``score`` names their measure. ``features`` is a second file or frame,
    with one row for each dataset. The options from ``sheet`` on are those of ``read_frame``;
    ``sheet``, ``separator`` and ``header`` apply to ``source`` alone.

    Rows without a score are dropped, as are summaries such as "Average" or "Wins". Repeated
    pairs are averaged, and a missing feature value is NaN. ``Table.notices`` tell of each such
    step, and of each column that was left out.

    A folder that ``mmp measure`` wrote gives the ``metric`` asked for, or else MCC, and with
    ``probes`` also its quick fits as dataset features. In a table whose column "metric" names
    several, ``metric`` says whose rows to read.

    A scenario brings its own score and direction. Runs that did not end ok keep their recorded
    score, as a timeout keeps its runtime; but where the score is a runtime, any other failure
    costs at least the cutoff, or has no score if the scenario states no cutoff. So does a timeout
    whose runtime is missing, or under half the cutoff.

    >>> grid = {"dataset": ["iris", "wine", "Mean"], "knn": [0.9, 0.7, 0.8], "svm": [1, 0.8, 0.9]}
    >>> table = read_table(pl.DataFrame(grid, strict=False))
    >>> table.frame.rows()
    [('iris', 'knn', 0.9), ('iris', 'svm', 1.0), ('wine', 'knn', 0.7), ('wine', 'svm', 0.8)]
    >>> table.notices[0]
    "Left out the rows 'Mean' as a summary; if it is data, give --text 'dataset'."
    """
    ignore, options = listed(ignore), Options(sheet, separator, decimal, encoding, **reader_options)
    asked = {"dataset": dataset, "model": model, "score": score}

    def holds_results(names: list[str]) -> bool:
        return all(candidates(names, role, given) for role, given in asked.items())

    folder = Path(source) if isinstance(source, str | PathLike) and Path(source).is_dir() else None
    measured = folder if folder and (folder / "corpus.json").is_file() else None
    if metric is not None and folder and (score is not None or not measured):
        raise ValueError("--metric is for a folder that `mmp measure` wrote, in place of --score")
    if probes and not measured:
        raise ValueError("--probes is for a folder that `mmp measure` wrote")
    if measured:
        options.text = [*options.text, "dataset", "model"]  # no row is a summary
        files = [open_cells(results_frame(measured, metric or "mcc"), options)]
        files[0].label = str(measured)
        runs = read_runs(files[0], asked | {"score": score or metric}, ignore, wide)
        runs.lower_is_better = metric == "log_loss" if metric else None
        if probes:
            files.append(
                open_cells(read_part(measured, "probes"), replace(options, text=["dataset"]))
            )
            join_features(runs, files[-1], "dataset", "dataset", ignore)
    elif folder:
        if wide or any(o is not None for o in (dataset, model, sheet, separator, options.header)):
            raise ValueError(
                f"{source}: --dataset, --model, --wide, --sheet, --separator and --header do not "
                "apply to an ASlib scenario"
            )
        runs, files = read_scenario(folder, score, ignore, options)
    else:
        files = [open_cells(source, options, holds_results)]
        metric = keep_one_metric(files[0], metric, asked, ignore)
        runs = read_runs(files[0], asked, ignore, wide)
        runs.score_name = metric or runs.score_name
    if features is not None:
        shared = replace(options, sheet=None, separator=None, header=None)
        files.append(open_cells(features, shared, _holds_features))
        join_features(runs, files[-1], "dataset", dataset, ignore)
    names = list(dict.fromkeys(name for file in files for name in file.names))
    options.check_columns(runs.label, names)
    ignored = [find_column(runs.label, names, name, "for --ignore") for name in ignore]
    runs.notices += left_out(ignored, "as asked")
    if lower_is_better is not None:
        runs.lower_is_better = lower_is_better
    table = _tidy(runs)
    if measured:
        return replace(
            table, bounds=METRICS.get(metric or "", table.bounds), siblings=siblings(measured)
        )
    return table


def _holds_features(names: list[str]) -> bool:
    return bool(candidates(names, "dataset") and not candidates(names, "model"))


def _tidy(runs: Runs) -> Table:
    """One row for each pair that has a score, sorted by dataset and then model."""
    notices, name = runs.notices, quote(runs.score_name)
    every = runs.keys["score"].to_numpy()
    rows = np.flatnonzero(np.isfinite(every))
    if not len(rows):
        raise ValueError(f"{runs.label}: the score column {name} is empty; check --score")
    if lost := len(every) - len(rows):
        notices.append(f"Left out {counted(lost, 'row')} with a blank or infinite {name}.")
    keys = runs.keys[rows]
    order = pl.struct("dataset", "model").rank("dense")
    ranks = keys.select(order).to_series().to_numpy()
    _, first, pairs, counts = np.unique(
        ranks, return_index=True, return_inverse=True, return_counts=True
    )
    if repeated := int(np.sum(counts > 1)):
        notices.append(
            f"Averaged the repeated rows of {counted(repeated, 'dataset and model pair')} "
            f"(up to {counts.max()} rows each)."
        )
    datasets, models = (keys[role][first].to_numpy().astype(str) for role in ("dataset", "model"))
    scores = average_repeats(every[rows], pairs)
    features, model_features = screen(runs, rows, pairs, scores, [datasets, models])
    for role, names in (("dataset", datasets), ("model", models)):
        notices += remarks(
            {f"Kept apart {role} names that are spelt almost alike": lookalikes(names)}
        )

    is_mcc = plain(runs.score_name) == "mcc"
    if is_mcc and np.abs(scores).max() > 1 + 1e-9:
        notices.append(f"{name} has values outside -1 to 1, so it is taken as an unbounded score.")
        is_mcc = False
    if runs.lower_is_better is None and _COST.search(plain(runs.score_name)):
        notices.append(f"A higher {name} is taken as better; if not, give --lower-is-better.")
    return Table(
        datasets=datasets,
        models=models,
        scores=scores,
        features=pl.DataFrame(features),
        model_features=model_features,
        score_name=runs.score_name,
        bounds=(-1.0, 1.0) if is_mcc else (-inf, inf),
        lower_is_better=bool(runs.lower_is_better),
        notices=tuple(notices),
    )
