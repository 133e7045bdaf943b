"""Controls that others nearly explain, as a year and its square do its cube.

Cross-products cannot tell that from collinearity. So the query subtracts what the others explain, row by row, and
the remainder takes the control's column. The model is the same, and only a remainder that is rounding error is dropped.
"""

from collections.abc import Mapping

import numpy as np

from auditlang.diagnostics import error
from auditlang.estimators.regression.design import OUTCOME, ROUNDING, Design, Remainders
from auditlang.estimators.regression.formulas import degree
from auditlang.expressions import Expr
from auditlang.stats import least_squares
from auditlang.stats.least_squares import COLLINEAR

_MEASURABLE = 1e-12  # a share of a column's variation that cross-products can tell from none


def further_remainders(design: Design, centers: Mapping[Expr, float]) -> Remainders | None:
    """None once the cross-products can tell, of every numeric control, whether the others span it."""
    model, gram, weight = design.model, design.net.gram, design.raw.weight.sum()
    numbers = [control for control in model.controls if control.number is not None]
    fit = least_squares.fit(gram, design.spread, design.regressors(numbers), OUTCOME)
    so_far = design.remainders or _as_declared(design, centers)
    step = np.eye(len(gram))
    for control in numbers:
        (column,) = design.columns[control]
        # Otherwise it is down to rounding error already, or the fixed effects explain it alone.
        may_hide_more = gram[column, column] > max(so_far.rounding[column] * weight, COLLINEAR * design.spread[column])
        if column in fit.dropped and may_hide_more:
            before = design.regressors(numbers)[: design.regressors(numbers).index(column)]
            step[:, column] -= least_squares.fit(gram, design.spread, before, column).coefficients
    if np.array_equal(step, np.eye(len(gram))):
        return None
    means = (so_far.means + design.raw.weight @ design.raw.mean / weight) @ step
    is_changed = np.count_nonzero(step, axis=0) > 1
    return Remainders(so_far.combinations @ step, np.where(is_changed, means, so_far.means), so_far.sizes)


def _as_declared(design: Design, centers: Mapping[Expr, float]) -> Remainders:
    squares = design.spread / design.raw.weight.sum()
    for variable, columns in design.columns.items():
        if variable.number is not None:
            squares[columns] += centers[variable.number] ** 2
    return Remainders(np.eye(len(squares)), np.zeros(len(squares)), np.sqrt(squares))


def require_digits(design: Design, centers: Mapping[Expr, float]) -> None:
    """What a power adds to the lower ones may be smaller than its last digit, and then it only seems collinear."""
    fit, remainders = design.declared_fit, design.remainders or _as_declared(design, centers)
    dropped, sizes = fit.dropped, remainders.sizes
    for control in design.model.controls:
        if control.number is None or (column := design.columns[control][0]) not in dropped or not sizes[column]:
            continue
        left = fit.unit(column) - fit.fitted(fit.unit(column))
        if column not in remainders.columns and left @ fit.gram @ left > _MEASURABLE * design.spread[column]:
            cause = f"`{control.name}` varies too little within the groups that are held equal, beside its range"
            raise error(cause, "measure it from each group's own start, or remove it", control.span)
        power = degree(control.number)
        variation = np.sqrt(max(1 - (centers[control.number] / sizes[column]) ** 2, 0))
        if power > 1 and column in remainders.columns and (variation / power) ** power < 100 * ROUNDING:
            cause = f"`{control.name}` is too large beside its variation to be told from the other controls"
            fix = "subtract a typical value before taking each power, as in `(year - 2020) ^ 3`"
            raise error(cause, fix, control.span)
