"""The saved form of an equation: JSON with a format name and a version."""

import json
from math import inf, isfinite
from typing import TYPE_CHECKING, Any

from mmp.equations.terms import OPERATIONS, TRANSFORMS, Operand, Term
from mmp.files import check_format

if TYPE_CHECKING:
    from mmp.equations.equation import Equation

FORMAT, VERSION = "mmp-equation", 1


def to_json(equation: "Equation") -> str:
    terms = zip(equation.terms, equation.weights, equation.standardised_weights, strict=True)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "name": equation.name,
        "intercept": equation.intercept,
        "terms": [
            {
                "operation": term.operation,
                "operands": [operand._asdict() for operand in term.operands],
                "weight": weight,
                "standardised_weight": standardised,
                "limits": _open_ended(equation.limits.get(term, (-inf, inf))),
            }
            for term, weight, standardised in terms
        ],
        "bounds": _open_ended(equation.bounds),
        "floors": dict(equation.floors),
        "fills": dict(equation.fills),
        "model_means": dict(equation.model_means),
    }
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def fields_from_json(text: str | bytes) -> dict[str, Any]:
    """Check every part of a saved equation, and return its fields."""
    try:
        document = json.loads(text.lstrip("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {error}") from None
    check_format(document, FORMAT, VERSION)
    entries = list(enumerate(_field(document, "terms", list, "the equation"), 1))
    floors = _numbers(document, "floors")
    if any(floor <= 0 for floor in floors.values()):
        raise ValueError('"floors" must be positive')
    terms = tuple(term_from_json(entry, f"term {i}") for i, entry in entries)
    limits = (_interval(e.get("limits"), f"the limits of term {i}") for i, e in entries)
    return {
        "limits": {t: ends for t, ends in zip(terms, limits, strict=True) if ends != (-inf, inf)},
        "name": _field(document, "name", str, "the equation"),
        "intercept": _number(document.get("intercept"), '"intercept"'),
        "terms": terms,
        "weights": tuple(_number(e.get("weight"), f"the weight of term {i}") for i, e in entries),
        "standardised_weights": tuple(
            _number(e.get("standardised_weight"), f"the standardised weight of term {i}")
            for i, e in entries
        ),
        "bounds": _interval(document.get("bounds"), '"bounds"'),
        "floors": floors,
        "fills": _numbers(document, "fills"),
        "model_means": _numbers(document, "model_means"),
    }


def term_from_json(entry: Any, place: str = "the term") -> Term:
    operation = _field(entry, "operation", str, place)
    operands = tuple(
        Operand(_field(operand, "feature", str, place), _field(operand, "transform", str, place))
        for operand in _field(entry, "operands", list, place)
    )
    if operation not in OPERATIONS or len(operands) != len(OPERATIONS[operation].slots):
        raise ValueError(f"{place}: no operation {operation!r} takes {len(operands)} operands")
    for operand in operands:
        if operand.transform not in TRANSFORMS:
            raise ValueError(f"{place}: unknown transform {operand.transform!r}")
    return Term(operation, operands)


def _open_ended(interval: tuple[float, float]) -> list[float | None]:
    return [end if isfinite(end) else None for end in interval]


def _field(parent: Any, key: str, kind: type, place: str) -> Any:
    if not isinstance(parent, dict) or type(parent.get(key)) is not kind:
        raise ValueError(f'{place} needs "{key}", of type {kind.__name__}')
    return parent[key]


def _number(value: Any, place: str) -> float:
    if type(value) not in (int, float) or not abs(value) <= 1.7e308:
        raise ValueError(f"{place} must be a finite number, not {str(value)[:40]!r}")
    return float(value)


def _numbers(document: dict[str, Any], key: str) -> dict[str, float]:
    named = _field(document, key, dict, "the equation")
    return {name: _number(value, f'"{key}" of {name!r}') for name, value in named.items()}


def _interval(ends: Any, place: str) -> tuple[float, float]:
    if not isinstance(ends, list) or len(ends) != 2:
        raise ValueError(f"{place} must be a list of two numbers or nulls")
    low = -inf if ends[0] is None else _number(ends[0], place)
    high = inf if ends[1] is None else _number(ends[1], place)
    if low > high:
        raise ValueError(f"{place} runs backwards, from {low} to {high}")
    return low, high
