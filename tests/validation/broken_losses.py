"""Designs in which rows are lost, or people's groups are unknown, because of how they fared."""

import numpy as np
import pandas as pd

from tests.validation.harness import BrokenDesign

RACE = 'protected race { reference: "White" }\n'
HIRING = RACE + "policy hired { effect: benefit }\ncriteria c {\npolicy: hired\nby: race\nindependence: ratio >= 80%\n}"
INFERRED = HIRING.replace(RACE, "protected p { kind: probability }\n").replace("by: race", "by: p")
PRICING = RACE + "comparison c {\ndesign: cross_section\noutcome: apr\nby: race\ncontrols: score\ntolerance: 0.25\n}"
BY_TEAM = HIRING.replace("by: race", "by: race\neach: team")
TRIAL = RACE + "treatment t { control: 0\nassignment: randomized }\npolicy d { effect: benefit }\n"
RESPONDERS = TRIAL + "criteria c {\npolicy: d\ntreatment: t\noutcome: y\nby: race\nseparation: gap <= 10%\n}"
GAINS = TRIAL + "comparison c {\ndesign: policies\ntreatment: t\noutcome: y\npolicies: d\ntolerance: 27%\n}"


def applicants(random, size=3000):
    black = random.random(size) < 0.4
    score = random.normal(700 - 30 * black, 40)
    rows = pd.DataFrame({"race": np.where(black, "Black", "White"), "score": score, "w": 1.0})
    return black, rows.assign(hired=1.0 * (random.random(size) < 0.5), apr=random.normal(20 - score / 50, 0.4))


def hiding(column, is_fair, value=np.nan):
    """One group's hires go blank in a fair system. In an unfair one, its further refusals do."""

    def draw(random):
        black, rows = applicants(random)
        lost = black & (random.random(len(rows)) < 0.5) & ((rows.hired == 1) | (not is_fair))
        rows["hired"] = rows.hired.mask(lost & (not is_fair), 0)
        return rows.assign(**{column: rows[column].mask(lost, value)})

    return draw


def without_scores(is_fair):
    """In a fair system, those whom luck charged least have no score. In an unfair one, the steered have none."""

    def draw(random):
        black, rows = applicants(random)
        lost = black & (rows.apr < 20.1 - rows.score / 50 if is_fair else random.random(len(rows)) < 0.5)
        return rows.assign(apr=rows.apr + (0 if is_fair else lost), score=rows.score.mask(lost))

    return draw


def without_probability(random):
    rows = hiding("race", False)(random)
    return rows.assign(p=rows.race.map({"Black": 0.97, "White": 0.02}))


def erasing(column, is_fair, group="Black", hired=1, where="score > 0", declining=0.08, size=4000):
    """Some have the column blank at random. So do most of one group who had one result, if the system is fair.

    The unfair system has no more blanks than that, and hires half as many of one group.
    """

    def draw(random):
        black, rows = applicants(random, size)
        rows = rows.assign(team=random.choice([*"abc"], size), p=np.where(black, 0.97, 0.02))
        is_there = rows.eval(where)
        if not is_fair:
            harmed = black & is_there
            rows = rows.assign(hired=rows.hired * ~(harmed & (random.random(size) < 0.5)), apr=rows.apr + harmed / 2)
        luck = rows.apr < 20 - rows.score / 50
        if is_fair:  # so that one blanking serves both outcomes
            rows["hired"] = 1.0 * luck
        erased = is_fair & is_there & (rows.race == group) & (rows.hired == hired) & (random.random(size) < 0.9)
        return rows.assign(**{column: rows[column].mask(erased | (random.random(size) < declining))})

    return draw


def erased(name, body, column, **how):
    return BrokenDesign(name, body, None, erasing(column, True, **how), erasing(column, False, **how))


def trial(random, missed=0.5, size=60_000):
    """Half respond to the treatment. The rule misses half of one group's responders, and `missed` of the other's."""
    black, responds, treated = random.random((3, size)) < 0.5
    selected = random.random(size) > np.where(black & responds, missed, 0.5)
    rows = pd.DataFrame({"race": np.where(black, "Black", "White"), "d": selected * 1, "t": treated * 1.0})
    return rows.assign(y=1.0 * (responds & treated))


def counted(rows):
    return rows.groupby(list(rows), dropna=False).size().rename("n").reset_index()


def without_arms(is_fair):
    """One group's missed responders have no arm, with as many controls, so that the arms stay balanced."""

    def draw(random):
        rows = trial(random, 0.5 if is_fair else 0.7)
        side, chance = (rows.race == "Black") & (rows.d == 0), random.random(len(rows))
        responded = side & (rows.y == 1) & (chance < 4 / 7)
        lost = responded | (side & (rows.t == 0) & (chance < responded.sum() / (side & (rows.t == 0)).sum()))
        return counted(rows.assign(t=rows.t.mask(lost)))

    return draw


def without_results(is_fair, lacks, column="y"):
    """A tenth of all results are blank at random, and more where they would show the truth."""

    def draw(random):
        rows = trial(random, 0.5 if is_fair else 0.7)
        lost = (random.random(len(rows)) < 0.1) | (rows.eval(lacks) & (random.random(len(rows)) < 4 / 7))
        return counted(rows.assign(**{column: rows[column].mask(lost)}))

    return draw


def in_hiring(name, column, population="", value=np.nan):
    return BrokenDesign(
        name, HIRING, "c/hired/independence/race", hiding(column, True, value), hiding(column, False, value), population
    )


SCENARIOS = [
    in_hiring("Weights that are blank by result", "w", "weight: w"),
    in_hiring("Weights of zero by result", "w", "weight: w", 0),
    in_hiring("Weights of 0.01 by result", "w", "weight: w", 0.01),
    BrokenDesign("Probabilities that are blank for the refused", INFERRED, None, unfair=without_probability),
    in_hiring("Decisions that are blank by result", "hired"),
    BrokenDesign(
        "Groups that are blank for the refused", HIRING, "c/hired/independence/race", unfair=hiding("race", False)
    ),
    BrokenDesign(
        "A control that is blank by result", PRICING, "c/apr/verdict/race", without_scores(True), without_scores(False)
    ),
    erased("Groups that are blank for one group's hires", HIRING, "race"),
    erased("Groups that are blank for the reference's refused", HIRING, "race", group="White", hired=0),
    erased("Groups that are blank for those charged least", PRICING.replace("0.25", "0.1"), "race"),
    erased("Probabilities that are blank for one group's hires", INFERRED, "p"),
    erased("A segment that is blank for one group's hires", BY_TEAM, "team", where="team == 'a'"),
    erased(
        "A segment that is blank for those charged least",
        PRICING.replace("0.25", "0.1\neach: team"),
        "team",
        where="team == 'a'",
    ),
    BrokenDesign(
        "Responders whose arm is blank by result",
        RESPONDERS,
        "c/d/separation/race",
        without_arms(True),
        without_arms(False),
        "count: n",
    ),
    BrokenDesign(
        "Responders with an excess of blank decisions",
        RESPONDERS,
        "c/d/separation/race",
        *(without_results(is_fair, "race == 'Black' and d == 0 and y == 1", "d") for is_fair in (True, False)),
        "count: n",
    ),
    BrokenDesign(
        "Gains with an excess of blank outcomes",
        GAINS,
        None,
        without_results(True, "t == 1 and y == 0"),
        None,
        "count: n",
    ),
    BrokenDesign(
        "Probabilities with an excess of blank decisions",
        INFERRED,
        None,
        erasing("hired", True),
        erasing("hired", False),
    ),
]
