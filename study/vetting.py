"""A cheap screen for tables whose scores would flatter. Run ``python -m study.vetting``.

It only points: each finding is judged from the table's documentation, and answered in the
manifest's note. ``screen`` scores columns against the target, so it must not see a fresh dataset.
``overlaps`` never looks at a target.
"""

import csv
import re
from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from mmp.arrays import Floats, Indices
from mmp.corpus.manifest import Source
from mmp.tables.bundled import DATA
from study.corpora import raw_table

MANIFEST = DATA / "measured" / "sources.csv"

# A finding is reported from this size. The first three are MCCs, and the last two shares.
LIMITS = {"one column": 0.7, "gaps": 0.25, "marks subjects": 0.3, "copies": 0.1, "row order": 0.4}

_FOLDS = 5
_BINS = 10
_UNKNOWN = r"(?i)^(nk|unk|.*unknown.*|.*not.reported.*|refused)$"
# Identifiers and follow-up times.
_SUSPECT_NAME = re.compile(r"(?i)(.*[._])?(id|obs|seqno?|futime|survtime|durat|follow|censor)")


class Vetted(NamedTuple):
    """The rows of a table that have a target, without its dropped columns."""

    features: pl.DataFrame
    labels: pl.Series
    groups: pl.Series | None = None


class Finding(NamedTuple):
    """What kind of trouble, in which column (if in one), and how large."""

    kind: str
    column: str
    size: float


def manifest_rows(path: Path = MANIFEST) -> dict[str, dict[str, str]]:
    """Each dataset's row, with the notes that ``read_manifest`` passes over."""
    with path.open(encoding="utf-8", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def load(row: Mapping[str, str]) -> Vetted:
    """The table that a manifest's row describes."""
    source = Source(
        row["name"], row["target"], package=row["package"], item=row["item"], drop=row["drop"]
    )
    frame, target = raw_table(source)
    frame, group = frame.drop_nulls(target), row.get("group")
    if not group:
        return Vetted(frame.drop(target), frame[target])
    return Vetted(frame.drop(target, group), frame[target], frame[group])


def screen(table: Vetted) -> list[Finding]:
    """Signs of a leak, of repeated subjects or of copied rows.

    >>> grade = pl.Series(range(200))
    >>> table = Vetted(pl.DataFrame({"grade": grade}), grade >= 100)
    >>> [finding.kind for finding in screen(table)]
    ['one column', 'row order']
    """
    random = np.random.default_rng(0)
    labels = _codes(table.labels)
    subjects = np.arange(len(labels)) if table.groups is None else _codes(table.groups)
    folds = random.permutation(subjects.max() + 1)[subjects] % _FOLDS
    found = list(_leaks(table.features, labels, folds))
    if table.groups is None:
        found += _repeats(table.features, labels, random)
    named = [name for name in table.features.columns if _SUSPECT_NAME.fullmatch(name)]
    return [
        *(finding for finding in found if finding.size >= LIMITS[finding.kind]),
        *(Finding("suspect name", name, 1) for name in named),
    ]


def overlaps(tables: Mapping[str, pl.DataFrame]) -> list[tuple[str, str]]:
    """Pairs of tables in which half of one's rows recur in the other, under any column names.

    A row is known by three of its five most varied numbers. So twins escape if they hold only
    categories, rescale their columns or keep different ones.

    >>> whole = pl.DataFrame(np.random.default_rng(0).random((500, 4)))
    >>> overlaps({"whole": whole, "part": whole[:200, 1:], "other": whole + 1})
    [('part', 'whole')]
    """
    marks = pl.concat(
        triples.with_columns(table=pl.lit(name))
        for name, frame in tables.items()
        for triples in _triples(frame)
    )
    held = marks.filter(pl.col("weight") > 0).select("key", other="table").unique()
    shared = marks.join(held, on="key").filter(pl.col("table") != pl.col("other"))
    shares = shared.group_by("table", "other", "triple").agg(pl.sum("weight"))
    pairs = shares.filter(pl.col("weight") >= 0.5).select("table", "other").rows()
    return sorted({(min(pair), max(pair)) for pair in pairs})


def _codes(column: pl.Series) -> Indices:
    """Values as their ranks, with a gap as the lowest."""
    return np.unique(column.rank("dense").fill_null(0).to_numpy(), return_inverse=True)[1]


def _leaks(features: pl.DataFrame, labels: Indices, folds: Indices) -> Iterator[Finding]:
    gaps = np.zeros(len(labels), np.intp)
    for column in features:
        exact = binned = _look_up(_codes(column), labels, folds)
        if column.dtype.is_numeric() and column.n_unique() > _BINS:
            deciles = (column.rank("min") - 1) * _BINS // len(column)
            binned = _look_up(_codes(deciles), labels, folds)
        yield Finding("one column", column.name, max(exact, binned))
        # A quantity whose exact value says far more than its size is naming a subject.
        yield Finding("marks subjects", column.name, exact - max(binned, 0))
        missing = column.cast(pl.String).str.contains(_UNKNOWN).fill_null(True)
        if missing.any():
            gaps += missing.to_numpy()
            yield Finding("gaps", column.name, _look_up(_codes(missing), labels, folds))
    yield Finding("gaps", "", _look_up(gaps, labels, folds))


def _look_up(codes: Indices, labels: Indices, folds: Indices) -> float:
    """The held-out MCC of answering each code with the class that it favoured in training."""
    classes = labels.max() + 1
    confusion = np.zeros((classes, classes))
    for fold in np.unique(folds):
        held = folds == fold
        counts = np.zeros((codes.max() + 1, classes))
        np.add.at(counts, (codes[~held], labels[~held]), 1)
        shares = (counts.sum(axis=0) + 1) / len(labels)
        # Halfway between the likeliest class and the most enriched, so that rare ones count.
        answers = ((counts + shares) / np.sqrt(shares)).argmax(axis=1)
        np.add.at(confusion, (labels[held], answers[codes[held]]), 1)
    return _mcc(confusion)


def _mcc(confusion: Floats) -> float:
    rows, true, said = confusion.sum(), confusion.sum(axis=1), confusion.sum(axis=0)
    spread = np.sqrt((rows**2 - true @ true) * (rows**2 - said @ said))
    return float((np.trace(confusion) * rows - true @ said) / spread) if spread else 0.0


def _repeats(features: pl.DataFrame, labels: Indices, random: np.random.Generator) -> list[Finding]:
    """Equal rows, and likeness of neighbouring rows, beyond what shuffling in a class leaves."""
    codes = np.column_stack([_codes(column) for column in features])
    classes = [codes[labels == label] for label in np.unique(labels)]

    def distinct(parts: list[Indices]) -> int:
        return len({row.tobytes() for part in parts for row in part})

    def step(parts: list[Indices]) -> float:
        steps = np.abs(np.diff(np.concatenate(parts), axis=0)).mean(axis=0)
        return float((steps / np.maximum(codes.std(axis=0), 1e-9)).sum())

    by_chance = distinct([random.permuted(part, axis=0) for part in classes])
    shuffled = step([random.permutation(part) for part in classes])
    return [
        Finding("copies", "", (by_chance - distinct(classes)) / len(labels)),
        Finding("row order", "", 1 - step(classes) / shuffled),
    ]


def _triples(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Keys for the rows of each three of the five most varied numeric columns.

    Decoys with the columns shuffled apart weigh against them, so that chance matches cancel.
    """
    numbers = frame.select(pl.selectors.numeric()).cast(pl.Float64)
    varied = sorted(numbers, key=lambda column: -column.n_unique())[:5]
    random = np.random.default_rng(0)
    for place, columns in enumerate(combinations(varied, 3)):
        real = pl.DataFrame(columns).drop_nulls().to_numpy()
        for values, sign in ((real, 1), (random.permuted(real, axis=0), -1)):
            keys = pl.DataFrame(np.sort(values, axis=1), orient="row").hash_rows().unique()
            if len(keys) >= 50:
                yield pl.DataFrame({"key": keys, "triple": place, "weight": sign / len(keys)})


def main() -> None:
    """Print every finding on the corpus's manifest."""
    tables = {name: load(row) for name, row in manifest_rows().items()}
    for name, table in tables.items():
        for kind, column, size in screen(table):
            print(f"{name:24}{kind:16}{size:5.2f}  {column}")
    for pair in overlaps({name: table.features for name, table in tables.items()}):
        print("{} overlaps {}".format(*pair))


if __name__ == "__main__":
    main()
