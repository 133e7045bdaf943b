"""Algebra on a control's formula: its derivative, its degree, and the attribute's source in terms of the attribute."""

from auditlang.expressions import ONE, Expr, add_up, apply, choose, literal, row_columns, walk, within_row

ZERO = literal(0)


class NoDerivative(ArithmeticError):
    pass


def derivative(formula: Expr, variable: Expr) -> Expr:
    """Conditions and `floor` are steps, which are flat wherever they have a slope."""
    found: dict[Expr, Expr] = {variable: ONE}
    for node in walk([formula], within_row):
        if node is not variable:
            slopes = [found.get(argument, ZERO) for argument in node.args]
            is_flat = node.type is not variable.type or node.op == "floor" or all(slope is ZERO for slope in slopes)
            found[node] = ZERO if is_flat else _chain_rule(node, slopes)
    return found[formula]


def _chain_rule(node: Expr, slopes: list[Expr]) -> Expr:
    if node.op == "case":
        return choose(zip(node.args[:-1:2], slopes[1::2], strict=True), slopes[-1])
    if node.op in ("coalesce", "least", "greatest"):
        chosen = [argument.equals(node) for argument in node.args]
        return choose(zip(chosen, slopes, strict=True))
    return add_up(
        factor * slope for factor, slope in zip(_partial_derivatives(node), slopes, strict=True) if slope is not ZERO
    )


def _partial_derivatives(node: Expr) -> list[Expr]:
    first, last = node.args[0], node.args[-1]
    match node.op:
        case "+":
            return [ONE, ONE]
        case "-":
            return [ONE, -ONE]
        case "negate":
            return [-ONE]
        case "*":
            return [last, first]
        case "/":
            return [ONE / last, -node / last]
        case "power":
            lower = apply("power", first, last - 1).finite()
            return [last * lower, node * apply("ln", first.only_if(first > 0))]
        case "ln":
            return [ONE / first]
        case "exp":
            return [node]
        case "sqrt":
            return [literal(0.5) / node]
        case "abs":
            return [choose([(first > 0, 1), (first < 0, -1)], 0)]
    raise NoDerivative


def solved(formula: Expr, result: Expr) -> dict[Expr, Expr]:
    """The formula and each value inside it in terms of its result, as far in as its steps can be undone."""
    found = {formula: result}
    while step := _undone(formula, result):
        formula, result = step
        found[formula] = result
    return found


def _undone(node: Expr, result: Expr) -> tuple[Expr, Expr] | None:
    values = (*node.args[1::2], node.args[-1]) if node.op == "case" else node.args
    varying = [value for value in values if row_columns(value)]
    if len(varying) != 1 or not within_row(node):
        return None
    (inner,), first, last = varying, node.args[0], node.args[-1]
    other = last if inner is first else first
    if node.op == "case":
        return (inner, result) if all(value is inner or value is literal(None) for value in values) else None
    inverses = {
        "+": result - other,
        "-": result + other if inner is first else other - result,
        "*": result / other,
        "/": result * other if inner is first else other / result,
        "negate": -result,
        "ln": apply("exp", result),
        "sqrt": result * result,
    }
    return (inner, inverses[node.op]) if node.op in inverses else None


def degree(formula: Expr) -> float:
    """As a polynomial in the row's values. Any other function has the degree of its argument."""
    found: dict[Expr, float] = {}
    for node in walk([formula], within_row):
        inner = [found[argument] for argument in node.args if within_row(node)]
        if node.op == "power" and node.args[1].op == "literal":
            found[node] = inner[0] * abs(node.args[1].detail or 0)
        else:
            found[node] = sum(inner) if node.op == "*" else max(inner, default=node.op == "column")
    return found[formula]
