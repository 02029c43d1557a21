"""The term search beside the plain one, abess and orthogonal matching pursuit."""

from dataclasses import replace

import numpy as np
import plain_search
from abess import LinearRegression
from sklearn.linear_model import OrthogonalMatchingPursuit

import mmp
from benchmarks.timing import Row, timed
from mmp.equations import STUDY
from mmp.equations.beam import BeamSearch
from mmp.equations.search import screen, strengths
from study.searches import library_of, search_library

TERMS = 15


def rows(_):
    study = mmp.load("study")
    library, y = library_of(study), study.scores
    forms, ours = timed(search_library, library, y, replace(STUDY, max_terms=TERMS), repeats=5)
    features = [term.features for term in library.terms]
    plain, theirs = timed(plain_search.search, library.values, features, y, 0.1, 600, TERMS)
    same = forms[-1] == tuple(library.terms[index] for index in plain[-1])
    yield Row(
        "15-term search against the plain one",
        f"{'the same' if same else 'other'} terms, {theirs / ours:.0f}× faster ({ours:.3f} s)",
        "the same terms, 10×",
        same and theirs >= 10 * ours,
    )

    pool = library.take(screen(library, strengths(library.values, y), STUDY.pool))

    def error(subset):
        """Least-squares training MSE, so that every method's terms are weighted alike."""
        design = np.column_stack([np.ones(len(y)), pool.z[list(subset)].T])
        return np.mean((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)

    subsets, ours = timed(
        lambda: BeamSearch(pool, y, STUDY.penalty, STUDY.beam).run(TERMS), repeats=5
    )
    peers = {
        "abess": LinearRegression(support_size=[TERMS], thread=1),
        "OMP": OrthogonalMatchingPursuit(n_nonzero_coefs=TERMS),
    }
    for name, peer in peers.items():
        fitted, theirs = timed(peer.fit, pool.z.T, y, repeats=5)
        mine, other = error(subsets[-1]), error(np.flatnonzero(fitted.coef_))
        yield Row(
            f"The same pool against {name}",
            f"MSE {mine:.4f} against {other:.4f}; {ours:.3f} s against {theirs:.3f} s",
            "error no higher",
            mine <= other,
        )
