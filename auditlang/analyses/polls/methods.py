"""What the report says of the methods and limits of a polls analysis."""

from auditlang.results.blocks import Method

POLLS = Method(
    "Polls",
    "A poll is surging if its multiplier exceeds 1. Repeats of a poll count once, with the mean of their supply. The "
    "polling interval is the median time between a point’s polls. Polls close in time are not independent, so standard "
    "errors come from leaving out one block of time at all points together (a jackknife), with t intervals. Blocks "
    "are days, counted from the first poll. With fewer than five full days they are eight equal stretches of at least "
    "ten polling intervals, and with less than that no interval is given. A share’s interval is that of a rate, at the "
    "sample size that its standard error implies. The mean multiplier’s upper limit is taken on the logarithm of its "
    "excess over 1. A descriptive figure holds under a check if it stays inside its interval, or if its standard "
    "error grows by no more than half.",
)
EPISODES = Method(
    "Surge episodes",
    "An episode runs from its first surging poll to the next poll without surge. A gap of more than 1.5 polling "
    "intervals, or the end of polling, censors it half an interval after its last poll. A run whose start was not "
    "seen is left out and counted. The median is the first length at which the Kaplan-Meier curve is at or below a "
    "half, which assumes that polls are lost for reasons unrelated to surge. Its interval is from 1,999 resamples of "
    "whole blocks of time, with the percentiles widened for the number of blocks.",
    [
        "Kaplan, E. L. and Meier, P. (1958). Nonparametric estimation from incomplete observations. Journal of the "
        "American Statistical Association 53, 457–481."
    ],
)
AREAS = Method(
    "Surge areas",
    "A surging poll at one point matches another point if that shows the same multiplier at the same moment or, if it "
    "was not polled then, at the poll just before or after. The point with the most surging polls founds an area, and "
    "takes every point with which at least 90% of the surging polls of both match; the rest are grouped in the same "
    "way. A point is not compared in full if it plainly differs at 24 of the founder’s polls. Position plays no part "
    "in the grouping. An area’s width is the greatest distance between its points.",
)
SUPPLY = Method(
    "Supply after surge",
    "The change in supply from one poll to the next is regressed on the multiplier at the first of them and at the "
    "two polls before, with effects for each point and each round of polls. With a single surge area, hours of the day "
    "take the place of rounds. A second regression adds the next two multipliers as placebo leads. That check fails "
    "if either differs from zero, and holds only if both are shown to be smaller than the response.",
)
DISPARITY = Method(
    "Surge by area",
    "Groups of points are compared on their mean multiplier, each poll counting once; a numeric attribute is split at "
    "its median over the points, or at the next value down if none is above that. "
    "Points that share a surge area, a neighborhood or a declared cluster of points are "
    "one area, as are all points that could not be assigned or told apart. For this, multipliers less than 0.04 "
    "apart also match. The variance is the sum of a jackknife over areas and one over blocks of time, which errs "
    "on the wide side. Degrees of freedom follow the group with fewer areas.",
)

NOT_RIDERS = (
    "What riders paid. A poll is a quote at a chosen point and time, and counts the same whether or not anyone rode."
)
NOT_BETWEEN_POLLS = "What the multiplier did between polls, or while polls were lost."
NOT_BORDERS = "Where the borders of surge areas run, or how many areas lie away from the polled points."
NOT_CAUSE = "That surge brings drivers out. Surge was not assigned at random, and itself follows the supply of drivers."
NOT_WHY = (
    "Why surge differs between places, or how any person is treated. Demand and supply are not allowed for, and "
    "different surge areas are treated as independent apart from the times that they share."
)
