"""A checked audit to a plan: the columns to read, the work to do, and both in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from itertools import groupby

from auditlang.analyses.base import Analysis, Conclusion
from auditlang.analyses.study import Study
from auditlang.diagnostics import error
from auditlang.expressions import Expr, Type, column, row_columns, walk
from auditlang.language import branches
from auditlang.language.checker import Audit, CheckedPopulation
from auditlang.language.inference.posterior import Factors, Tables
from auditlang.language.model import UNLEARNED, Attribute, Column, Dependence, Facet, Learner
from auditlang.population.census import Census, take_census
from auditlang.population.census_tables import read_factors
from auditlang.population.dependence import Suspects, find_dependence, id_columns, leading_codes
from auditlang.population.reuse import Pairing, parties
from auditlang.population.validation import check_joins, check_values
from auditlang.query.asking import Ask, both, together
from auditlang.results.keys import RateRanges
from auditlang.syntax.tree import Declaration
from auditlang.text import wording


@dataclass(frozen=True)
class Step:
    title: str
    actions: list[str]
    source: str | None = None  # the path, in a step that reads data


def reading_title(table: str, source: str) -> str:
    return f"Data “{table}”, from {source}"


@dataclass(frozen=True)
class Plan:
    audit: Audit[Analysis]

    @cached_property
    def columns(self) -> list[Expr]:
        """Each column, in each type in which something uses it."""
        spellings = (column(coded.id, Type.TEXT) for coded in self._coded_columns)
        return list(dict.fromkeys([*self._columns, *spellings]))

    @cached_property
    def reaching(self) -> dict[Expr, Expr]:
        """The rows on which a column is read, where that is only in the branches of an `if`."""
        return branches.reaching(self._expressions)

    @cached_property
    def _coded_columns(self) -> list[Column]:
        """Those in which two codes that differ only in leading zeros would be taken for one."""
        used = set(self._columns)
        return [
            held
            for table in self.tables
            for held in self.audit.schemas[table]
            # Reading a column as whole numbers finds any leading zero, however late.
            if (
                held.has_leading_zeros
                if column(held.id, Type.WHOLE) in used
                else held.holds_digits and column(held.id, Type.TEXT) in used
            )
        ]

    @cached_property
    def _expressions(self) -> list[Expr]:
        return list(
            _expressions_in((self.audit.populations, self.audit.learners, self.audit.questions), with_spellings=True)
        )

    @cached_property
    def _columns(self) -> list[Expr]:
        return [node for node in walk(self._expressions) if node.op == "column"]

    @property
    def tables(self) -> list[str]:
        tables = []
        for checked in self.audit.populations:
            tables += [checked.population.table, *(join.table for join in checked.population.joins)]
            tables += [table.name for inference in checked.inferences for table in inference.tables.listed]
        return list(dict.fromkeys(tables))

    def read_census_tables(self) -> Ask[dict[Tables, Factors]]:
        wanted = list({each.tables: None for checked in self.audit.populations for each in checked.inferences})
        return dict(zip(wanted, (yield from together(map(read_factors, wanted))), strict=True))

    def check_joins(self) -> Ask[None]:
        return check_joins(checked.population for checked in self.audit.populations)

    @cached_property
    def suspects(self) -> list[Suspects]:
        """Ids are looked at for analyses that the spec gives no cluster, or just one."""
        found = []
        for population in (checked.population for checked in self.audit.populations):
            splits = [
                (question, by)
                for question in self.audit.questions
                for where, by in (*question.splits, *((question.population, one) for one in question.searched))
                if where is population
            ]
            unclustered = [by for question, by in splits if not (population.clusters or question.has_clusters)]
            schema = self.audit.schemas[population.table]
            ids = id_columns(schema, population.unit.one)
            ids += leading_codes(schema, row_columns(*self._columns, *(key for each in ids for key in each.keys)))
            clustered = [
                (by, declared[0])
                for question, by in splits
                if len(declared := (*question.declared_clusters, *population.clusters)) == 1
                and not declared[0].is_implied
            ]
            arms = [trial.arms for question, _ in splits if (trial := getattr(question, "treatment", None))]
            found.append(Suspects(population, [by for _, by in splits], unclustered, ids, clustered, arms))
        return found

    def find_dependence(self) -> Ask[dict[str, Dependence]]:
        found, reused = yield from both(
            together(map(find_dependence, self.suspects)), together(each.reused() for each in self.pairings.values())
        )
        across_pairs = {place: clusters for place, clusters in zip(self.pairings, reused, strict=True) if clusters}
        return {
            suspects.population.name: replace(each, across_pairs=across_pairs)
            for suspects, each in zip(self.suspects, found, strict=True)
        }

    @cached_property
    def pairings(self) -> dict[tuple[str, str], Pairing]:
        """By block and attribute."""
        return {
            (question.name, by.name): Pairing(
                population,
                question.pair_keys,
                by,
                [each for each in (*question.declared_clusters, *population.clusters) if not each.is_implied],
                parties(self.audit.schemas[population.table], population.unit.one),
            )
            for question in self.audit.questions
            if question.pair_keys
            for population, by in question.splits
        }

    def count(self) -> Ask[list[Census]]:
        """The populations, checked against the spec and counted. This reads no outcome."""
        populations = self.audit.populations
        censuses = together(
            take_census(checked.population, self._attributes(checked), checked.logged) for checked in populations
        )
        schemas = (held for table in self.tables for held in self.audit.schemas[table])
        doubting_na = [held for held in schemas if held.doubts_na and column(held.id, Type.TEXT) in self.columns]
        return (yield from both(check_values(populations, self._coded_columns, doubting_na), censuses))[1]

    def check_sizes(self) -> Ask[list[object]]:
        """Refuses work that is too large, without comparing any outcome."""
        from auditlang.segments.dividing import find_segments

        checks: list[Ask[object]] = [check for question in self.audit.questions for check in question.size_checks()]
        divided = ((question.segmented_by, question.population) for question in self.audit.questions)
        return together([*checks, *(find_segments(by, population) for by, population in divided if by)])

    def work(self, is_public: bool = False) -> Ask[tuple[list[Census], list[Conclusion]]]:
        return both(self.count(), self.conclude({}, is_public))

    def conclude(self, withheld_rates: Mapping[str | None, RateRanges], is_public: bool) -> Ask[list[Conclusion]]:
        """Rules are learned first and once, so that every analysis speaks of the same ones."""
        from auditlang.findings.samples import cautioned, samples_read
        from auditlang.origins import account  # slow to load, and `check` needs none of it

        # A learned rule is judged on the rows that its learning left, so all that use one must halve the rows alike.
        users = tuple(question for question in self.audit.questions if _uses_a_learned_rule(question))
        blank_keys = frozenset(keys for found in self.audit.dependence.values() for keys in found.blank_keys)
        columns = _computed_with((self.audit.learners, users))
        study = Study(
            self.audit.outline,
            columns,
            self.audit.questions,
            blank_keys,
            withheld_rates=withheld_rates.get(None, {}),
            withheld_in_segments=withheld_rates,
            is_public=is_public,
        )
        if self.audit.learners:
            from auditlang.estimators.rule_learning.learning import learn

            learned = yield from together(
                learn(learner, study.outline, study.sample_split) for learner in self.audit.learners
            )
            study = replace(study, learned={rule.learner.policy.name: rule for rule in learned})
        conclusions = yield from together(
            _run(question, study if question in users else replace(study, columns=_computed_with(question)))
            for question in self.audit.questions
        )
        for question, conclusion in zip(self.audit.questions, conclusions, strict=True):
            conclusion.section.title = wording.capitalized(question.label or conclusion.section.title)
            conclusion.section.is_labeled = bool(question.label)
            for sample in samples_read(self.audit, question):
                conclusion.section.topics = [cautioned(topic, *sample) for topic in conclusion.section.topics]
        return [*conclusions, *account(self.audit.questions, conclusions, self.audit.outline)]

    def steps(self) -> Iterator[Step]:
        yield from map(self._reading_step, self.tables)
        yield from map(self._counting_step, self.audit.populations)
        yield from map(_learning_step, self.audit.learners)
        for question in self.audit.questions:
            title = f"{question.kind.capitalize()} “{question.name}”, on “{question.population.name}”"
            yield Step(title, _actions(question))

    def _reading_step(self, table: str) -> Step:
        source = self.audit.outline.sources[table]
        read = sorted((column.detail, column.type.value) for column in self.columns if column.detail.table == table)
        columns = groupby(read, key=lambda reading: reading[0].name)
        types = {name: " and as ".join(type_ for _, type_ in ways) for name, ways in columns}
        readings = wording.listed((f"{name} as {type_}" for name, type_ in types.items()), 40)
        action = f"Read {readings or 'no column'}; stop at any value that does not fit."
        path = source.path if source else ""
        return Step(reading_title(table, path), [action], path)

    def _counting_step(self, checked: CheckedPopulation) -> Step:
        population = checked.population
        actions = [f"Start from every row of “{population.table}”."]
        actions += [
            f"Join “{join.table}” where {join.text}, keeping rows that have no match." for join in population.joins
        ]
        for inference in checked.inferences:
            matches = wording.listed(f"{match.what} in “{match.table}”" for match in inference.matches)
            actions.append(f"Infer each row's chance of belonging to each group from its {matches}.")
        if population.count:
            actions.append(f"Let each row stand for as many {population.unit.many} as “{population.count.text}” gives.")
        actions += [f"Keep rows where {keep.text}." for keep in population.keeps]
        if repeating := self.audit.dependence[population.name].repeating_id:
            actions.append(f"Treat rows that share their {repeating.label} as one cluster, since it repeats.")
        if population.weight:
            actions.append(f"Weight estimates by {population.weight.text}.")
        by = wording.listed((f"by {each.label}" for each in self._attributes(checked) if each.facets), 20)
        actions.append(f"Count the {population.unit.many}{', and again ' + by if by else ''}.")
        return Step(f"Population “{population.name}”", actions)

    def _attributes(self, checked: CheckedPopulation) -> list[Attribute]:
        """The protected attributes, and whatever else the population's analyses compare by."""
        splits = (split for question in self.audit.questions for split in question.splits)
        asked = [attribute for population, attribute in splits if population is checked.population]
        attributes: dict[str, Attribute] = {}
        for attribute in (*checked.protected, *asked):
            earlier = attributes.get(attribute.name)
            if earlier is None or earlier.number is not None:  # groups made from a number are counted in its place
                attributes[attribute.name] = attribute
            elif attribute.facets and earlier.values != attribute.values:
                cause = (
                    f"this splits `{attribute.name}` in a second way, and the results of the two would share their ids"
                )
                raise error(cause, "give it a name of its own, as in `protected band = …`", attribute.span)
        return list(attributes.values())


def _run(question: Analysis, study: Study) -> Ask[Conclusion]:
    if (by := question.segmented_by) is None:
        return question.run(study)
    from auditlang.segments.running import run_in_segments  # slow to load

    return run_in_segments(question, by, study)


def _actions(question: Analysis) -> list[str]:
    if (by := question.segmented_by) is None:
        return question.describe()
    across = "holding it equal" if question.across_segments(has_blanks=False) else "taken together"
    return [*question.describe(), f"Do so for each {by.label}, and once across them all, {across}."]


def _learning_step(learner: Learner) -> Step:
    inputs = wording.listed((given.label for given in learner.policy.inputs), 12)
    action = (
        f"On a random half of “{learner.population.name}”, find the tree of depth {learner.depth} over "
        f"{inputs} that most improves “{learner.outcome.label}”."
    )
    return Step(f"Policy “{learner.policy.name}”", [action, "Judge it only on the other half."])


def _computed_with(root: object) -> list[Expr]:
    """Columns, other than those that are read only to name groups."""
    return [node for node in walk(_expressions_in(root, with_spellings=False)) if node.op == "column"]


def _uses_a_learned_rule(question: Analysis) -> bool:
    return UNLEARNED in walk(_expressions_in(question, with_spellings=False))


def _expressions_in(root: object, with_spellings: bool) -> Iterator[Expr]:
    pending = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, Expr):
            yield item
        elif isinstance(item, tuple):
            pending += item
        elif isinstance(item, Facet) and not with_spellings:
            yield item.key
        elif is_dataclass(item) and not isinstance(item, Declaration):
            pending += (getattr(item, held.name) for held in fields(item))
