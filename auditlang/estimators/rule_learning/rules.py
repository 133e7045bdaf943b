"""A learned rule, as an expression of the language and as the same thing for the engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from auditlang.aggregates.bins import Binned
from auditlang.aggregates.groups import Groups
from auditlang.diagnostics import error
from auditlang.expressions import Expr, Type, choose, literal
from auditlang.language.model import Attribute, Learner, Policy
from auditlang.stats.trees import Branch, Tree
from auditlang.syntax.writing import number_text, quoted

_ATOM, _NOT, _AND, _OR, _IF = range(5)


@dataclass(frozen=True)
class _Written:
    """Text and value are built in step, so what is printed is what is evaluated."""

    text: str
    value: Expr
    binding: int = _ATOM

    def inside(self, binding: int) -> str:
        return f"({self.text})" if self.binding > binding else self.text

    def __invert__(self) -> "_Written":
        return _Written(f"not {self.inside(_ATOM)}", ~self.value, _NOT)

    def __and__(self, other: "_Written") -> "_Written":
        return _Written(f"{self.inside(_AND)} and {other.inside(_AND)}", self.value & other.value, _AND)

    def __or__(self, other: "_Written") -> "_Written":
        return _Written(f"{self.inside(_OR)} or {other.inside(_OR)}", self.value | other.value, _OR)


@dataclass(frozen=True)
class Rule:
    tree: Tree
    binned: Sequence[Binned]
    names: Sequence[str]  # each input as the spec writes it
    can_be_missing: Sequence[bool]
    arms: Groups

    @property
    def text(self) -> str:
        return self._written(self.tree, [binned.input for binned in self.binned]).text

    def applied(self, policy: Policy) -> Policy:
        """To the policy's inputs, which may be those of another population."""
        for learned, given in zip(self.binned, policy.inputs, strict=True):
            if [value.type for value in learned.input.values] != [value.type for value in given.values]:
                cause = f"`{given.name}` is written differently here than where `{policy.name}` is learned"
                raise error(cause, "make the two columns hold the same kind of values", given.span)
        value = self._written(self.tree, policy.inputs).value
        if value.type is Type.FLAG:
            return replace(policy, decision=value)
        return replace(policy, decision=~value.equals(self.arms[0].label), arm=value)

    def _written(self, tree: Tree, inputs: Sequence[Attribute]) -> _Written:
        names_arms = len(self.arms) > 2
        if not isinstance(tree, Branch):
            if names_arms:
                return _Written(quoted(self.arms[tree].label), literal(self.arms[tree].label))
            return _Written("true" if tree else "false", literal(bool(tree)))
        test, opposite = self._test(tree, inputs)
        met, unmet = self._written(tree.met, inputs), self._written(tree.unmet, inputs)
        if not names_arms:
            match tree.met, tree.unmet:
                case (1, 0) | (0, 1):
                    return test if tree.met else opposite
                case _, 0 | 1:
                    return opposite | met if tree.unmet else test & met
                case 0 | 1, _:
                    return test | unmet if tree.met else opposite & unmet
        value = choose([(test.value, met.value), (~test.value, unmet.value)])
        return _Written(f"if {test.text} then {met.inside(_OR)} else {unmet.text}", value, _IF)

    def _test(self, branch: Branch, inputs: Sequence[Attribute]) -> tuple[_Written, _Written]:
        """A branch's condition, and its opposite."""
        binned, name, value = self.binned[branch.feature], self.names[branch.feature], inputs[branch.feature].values[0]
        if binned.groups is None:
            cut = binned.cuts[branch.levels[0] - 1]
            test, opposite = (
                _Written(f"{name} {sign} {number_text(cut)}", condition, _NOT)
                for sign, condition in ((">=", value >= cut), ("<", ~(value >= cut)))
            )
        elif value.type is Type.FLAG:
            plain = _Written(name, value)
            test, opposite = (plain, ~plain) if binned.groups[branch.levels[0]].key[0] else (~plain, plain)
        else:
            groups = [binned.groups[level] for level in branch.levels]
            is_text = binned.input.facets[0].value.type is Type.TEXT
            listed = ", ".join(quoted(group.label) if is_text else group.label for group in groups)
            within = value.is_in(group.key[0] for group in groups)
            forms = (f"== {listed}", f"!= {listed}") if len(groups) == 1 else (f"in ({listed})", f"not in ({listed})")
            test, opposite = _Written(f"{name} {forms[0]}", within, _NOT), _Written(f"{name} {forms[1]}", ~within, _NOT)
        value = test.value.is_true()  # another population may lack an input that the test never did
        if self.can_be_missing[branch.feature]:
            test = _Written(f"coalesce({test.text}, false)", value)
            return test, ~test
        return replace(test, value=value), replace(opposite, value=~value)


@dataclass(frozen=True)
class Learned:
    learner: Learner
    rule: Rule
    other_splits: Sequence[Rule] = ()  # learned again on other halves
    coarser: Rule | None = None  # learned again with half the cuts
