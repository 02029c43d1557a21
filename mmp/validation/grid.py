"""A table's values with a row for each dataset and a column for each model, both sorted."""

import numpy as np

from mmp.arrays import Floats, Indices, Labels

# With fewer, even winning on every dataset has a two-sided chance above 5%.
FEWEST_DATASETS = 6


def grid_cells(groups: Labels, models: Labels) -> tuple[Indices, ...]:
    """Each row's place in the grid."""
    return tuple(np.unique(labels, return_inverse=True)[1] for labels in (groups, models))


def observed_grid(y: Floats, groups: Labels, models: Labels) -> Floats:
    """Each cell's mean value, or NaN where the model was not run."""
    cells = grid_cells(groups, models)
    counts, sums = np.zeros((2, *(places.max() + 1 for places in cells)))
    np.add.at(counts, cells, 1)
    np.add.at(sums, cells, y)
    return sums / np.where(counts, counts, np.nan)


def dataset_grid(y: Floats, groups: Labels, models: Labels) -> tuple[Indices, list[str], Floats]:
    """A row of each dataset, the models, and the grid with no gaps.

    An absent cell takes its dataset's mean plus its model's usual departure from such means.
    """
    grid = observed_grid(y, groups, models)
    level = np.nanmean(grid, axis=1, keepdims=True)
    filled = np.where(np.isnan(grid), level + np.nanmean(grid - level, axis=0), grid)
    gaps, means = np.isnan(grid), filled.mean(axis=0)
    filled += gaps * (in_proven_order(means, grid) - means) * len(grid) / gaps.sum(axis=0).clip(1)
    return np.unique(groups, return_index=True)[1], np.unique(models).tolist(), filled


def in_proven_order(means: Floats, grid: Floats) -> Floats:
    """The models' estimated means, with none on the wrong side of a rival that it never crossed.

    A model with gaps that lies on one side of a rival wherever it ran, but whose estimate lies on
    the other, is placed at its usual distance from that rival.
    """
    placed, ran = means.copy(), ~np.isnan(grid)
    for model in np.flatnonzero(~ran.all(axis=0) & (ran.sum(axis=0) >= FEWEST_DATASETS)):
        leads = (grid - grid[:, [model]])[ran[:, model]]
        crossed = (leads * (means - means[model]) < 0).all(axis=0)
        if (rivals := np.flatnonzero(crossed & (ran.sum(axis=0) > len(leads)))).size:
            rival = rivals[np.abs(means[rivals] - means[model]).argmax()]
            placed[model] = means[rival] - leads[:, rival].mean()
    return placed
