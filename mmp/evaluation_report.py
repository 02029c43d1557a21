"""What ``mmp.evaluate`` returns: a printed report, JSON, a chart and LaTeX."""

from dataclasses import dataclass, field
from textwrap import indent
from typing import Any

import numpy as np
import polars as pl

from mmp import validation as val
from mmp.equations import Equation
from mmp.equations.terms import latex_name
from mmp.reading.names import listing
from mmp.tables import Table
from mmp.validation.comparisons import PickVerdict

MEASURES = {"r2": "R²", "mae": "MAE", "regret": "regret"}
# The report's own rows, as a sentence calls them. The baseline's name depends on the protocol.
TITLES = {
    "fixed_form": "the fixed-form equation",
    "nested": "the nested equation",
    "picking": "the picking equation",
    "nearest_datasets": "the nearest-datasets average",
    "forest": "the forest",
}
BASELINES = {"lodo": "the per-model mean", "lomo": "the per-dataset mean", "dho": "the global mean"}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What :func:`~mmp.evaluate` found. Print it for the report.

    :ivar equation: The equation chosen and fitted on all rows.
    :ivar scores: A frame of R², MAE and regret with 95% intervals over datasets.
    :ivar predictions: A frame of each row's prediction by each predictor of ``scores``.
    :ivar stability: A frame of how many folds chose each of the equation's terms.
    :ivar verdict: How well will a model do? The nested equation against its strongest baseline;
        ``str`` gives one sentence.
    :ivar regret_gain: How much less the nested equation's first choice loses than the mean's.
    :ivar pick_verdict: Which model should I pick? The same for the picking equation, by regret.
    :ivar picking_equation: Its values order the models on one dataset, and are not scores.
        When models are held out there is none, and the nested equation picks.
    :ivar own_verdicts: Both verdicts for each of your own predictors.
    :ivar chance_r2: About the fixed-form R² that meaningless dataset features would earn.

    >>> import mmp
    >>> report = mmp.evaluate(mmp.load("study"), terms=1, folds=4)
    >>> list(report.as_dict()["scores"])
    ['fixed_form', 'nested', 'baseline', 'nearest_datasets', 'forest']
    """

    table: Table
    protocol: str
    held_out: str
    equation: Equation
    scores: pl.DataFrame
    predictions: pl.DataFrame
    stability: pl.DataFrame
    verdict: val.Verdict
    regret_gain: val.Estimate
    # The first release had none of these, so they have defaults.
    pick_verdict: PickVerdict | None = None
    picking_equation: Equation | None = None
    own_verdicts: dict[str, tuple[val.Verdict, PickVerdict]] = field(default_factory=dict)
    chance_r2: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """The report as JSON values."""
        scores = self._scores()
        picking = scores.pop("picking", None)
        if picking and self.picking_equation:
            picking["equation"] = self.picking_equation.text()
        return {
            "rows": len(self.table),
            "datasets": len(set(self.table.datasets)),
            "models": len(set(self.table.models)),
            "protocol": self.protocol,
            "held_out": self.held_out,
            "baseline": BASELINES[self.protocol],
            "dataset_features": list(self.table.dataset_features),
            "model_features": list(self.table.model_features),
            "equation": self.equation.text(),
            "scores": scores,
            "chance_r2": self.chance_r2,
            "picking": picking,
            "stability": self.stability.to_dicts(),
            "verdict": str(self.verdict),
            "pick_verdict": str(self.pick_verdict),
            "own_verdicts": {name: [*map(str, both)] for name, both in self.own_verdicts.items()},
            "regret_gain": self.regret_gain._asdict(),
            "notices": list(self.table.notices),
        }

    def latex(self, guards: bool = False) -> str:
        """The scores as a LaTeX table, and the equation. They need booktabs and amsmath.

        :param guards: Also show the equation's clips and stand-in values.
        """
        rows = [
            " & ".join([f"${latex_name(title)}$", *(c.replace("-", "$-$") for c in cells)]) + r" \\"
            for title, *cells in self._grid()[1:]
        ]
        caption = (
            f"Held out: {self.held_out.replace('×', 'by')}. Brackets are 95\\% intervals over "
            f"{len(set(self.table.datasets))} datasets. The fixed-form equation chose its terms on "
            "all rows, so its scores flatter it."
        )
        head = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            r"\begin{tabular}{llll}",
        ]
        head += [r"\toprule", r" & $R^2$ & MAE & regret \\", r"\midrule"]
        foot = [r"\bottomrule", r"\end{tabular}", r"\end{table}", "", r"\begin{equation}"]
        foot += [self.equation.latex(guards=guards), r"\end{equation}"]
        foot += [] if guards else ["The equation is shown without its clips and stand-in values."]
        return "\n".join([*head, *rows, *foot, ""])

    def chart(self) -> Any:
        """An Altair chart with a panel for each question: every predictor's MAE, and its regret."""
        import altair as alt

        rows = self.scores.with_columns(pl.col("predictor").replace(self._titles()))
        panels = []
        for measure, question in (("mae", "How well will it do?"), ("regret", "Which to pick?")):
            base = alt.Chart(rows.filter(measure=measure)).encode(
                y=alt.Y("predictor:N", sort=list(self._titles().values()), title=None)
            )
            axis = f"{MEASURES[measure]} with 95% interval (lower is better)"
            bars = base.mark_rule().encode(alt.X("low:Q", title=axis), x2="high:Q")
            dots = base.mark_circle(size=60, opacity=1, color="#0072B2").encode(x="value:Q")
            panels.append((bars + dots).properties(title=question, width=300))
        return alt.vconcat(*panels, description="Each predictor's error and regret.")

    def __repr__(self) -> str:
        report, rows = self.as_dict(), self._grid()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        terms = [f"{share:4.0%}  {term}" for term, _, share in self.stability.iter_rows()]
        direction = "lower" if self.table.lower_is_better else "higher"
        verdicts = [(self.verdict, self.pick_verdict), *self.own_verdicts.values()]
        on_scores, on_picks = ("\n  ".join(map(str, each)) for each in zip(*verdicts, strict=True))
        parts = [
            f"{report['rows']} rows: {report['datasets']} datasets × {report['models']} models. "
            f"Score: {self.table.score_name} ({direction} is better).\nHeld out: {self.held_out}.",
            "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
            "Brackets are 95% intervals over datasets. Trust the nested row: the fixed form chose\n"
            "its terms on all rows, so it flatters." + self._chance(),
            "Equation, chosen on all rows:\n" + indent(report["equation"], "  "),
            "Share of folds that chose each term again:\n"
            + indent("\n".join(terms) or "no terms", "  "),
            self._picking(),
            "\n".join(f"Note: {notice}" for notice in self.table.notices),
            "Each verdict is against the baseline that is hardest to beat.",
            f"How well will a model do?\n  {on_scores}\nWhich model should I pick?\n  {on_picks}",
        ]
        return "\n\n".join(part for part in parts if part)

    def _chance(self) -> str:
        if self.chance_r2 is None:
            return ""
        return (
            " By a rough rule that tends to err high,\nmeaningless dataset features would earn a "
            f"fixed-form R² of about {round(self.chance_r2, 1) + 0.0}."
        )

    def _picking(self) -> str:
        if (equation := self.picking_equation) is None:
            return ""
        lower = self.table.lower_is_better
        if len(equation) > 1:
            rule = f"pick the {'lowest' if lower else 'highest'} merit"
            return f"Picking equation, chosen on all rows ({rule}):\n" + indent(str(equation), "  ")
        order = sorted(
            equation.model_means, key=equation.model_means.__getitem__, reverse=not lower
        )
        return (
            "No term clearly helps to pick, so the picking equation is each model's mean.\n"
            f"Best first: {listing(order, 3)}."
        )

    def _scores(self) -> dict[str, dict[str, Any]]:
        scores: dict[str, dict[str, Any]] = {}
        for predictor, measure, *numbers in self.scores.iter_rows():
            value, *interval = (number if np.isfinite(number) else None for number in numbers)
            scores.setdefault(predictor, {}).update(
                {measure: value, f"{measure}_interval": interval}
            )
        return scores

    def _titles(self) -> dict[str, str]:
        ours = TITLES | {"baseline": BASELINES[self.protocol]}
        names = self.scores["predictor"]
        return {name: ours[name].removeprefix("the ") if name in ours else name for name in names}

    def _grid(self) -> list[list[str]]:
        rows, titles = [["", *MEASURES.values()]], self._titles()
        # Three decimals would hide the errors of scores that hardly differ.
        smallest = 1e-4 if np.ptp(self.table.scores) >= 0.1 else 0.1
        for name, own in self._scores().items():
            cells = {
                m: _interval(smallest, own[m], *own[f"{m}_interval"]) for m in own.keys() & MEASURES
            }
            rows.append([titles[name], *(cells.get(m, "") for m in MEASURES)])
        return rows


def _interval(smallest: float, *numbers: float | None) -> str:
    digits = ".3f" if all(not n or smallest <= abs(n) < 1e4 for n in numbers) else ".3g"
    return "{} [{}, {}]".format(*("undefined" if n is None else format(n, digits) for n in numbers))
