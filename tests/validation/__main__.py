"""Prints each scenario's error rates as a Markdown table, and exits with 1 if any misses its goal.

python -m tests.validation [AUDITS] [WORDS OF A SCENARIO'S NAME ...]
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before numpy loads: the audits already use every core

from tests.validation.harness import false_verdicts, measure
from tests.validation.scenarios import BROKEN_DESIGNS, SCENARIOS

CLOSER_LOOK = 5


def call(name, method, *arguments):
    """By name, since a scenario's functions cannot be sent to another process."""
    return getattr(next(found for found in [*SCENARIOS, *BROKEN_DESIGNS] if found.name == name), method)(*arguments)


def print_row(name, audits, rates):
    cells = (f"{rate[0] / rate[1]:.1%}" if rate else "–" for rate in rates)
    print(f"| {name} | {audits:,} | {' | '.join(cells)} |", flush=True)


def main(audits="200", *words):
    def chosen(scenarios):
        return [scenario for scenario in scenarios if not words or any(word in scenario.name for word in words)]

    print("| Scenario | Audits | Coverage | False fail | False pass | Power |\n|---|---|---|---|---|---|")
    faults = []
    with ProcessPoolExecutor() as pool:

        def each(method, runs, *more):
            return pool.map(
                call, [method.__self__.name] * len(runs), [method.__name__] * len(runs), runs, *more, chunksize=10
            )

        for scenario in chosen(SCENARIOS):
            count = int(audits)
            rates = measure(scenario, count, each)
            if rates.misses_a_goal:  # which more audits tell from bad luck
                count *= CLOSER_LOOK
                rates = replace(measure(scenario, count, each, with_power=False), power=rates.power)
            print_row(scenario.name, count, vars(rates).values())
            faults += [f"{scenario.name}: {fault}" for fault in rates.faults]
        print("\n| Broken assumption | Audits | False fail | False pass |\n|---|---|---|---|")
        for design in chosen(BROKEN_DESIGNS):
            count = int(audits) // 2
            if (rates := false_verdicts(design, count, each)).misses_a_goal:
                count *= CLOSER_LOOK
                rates = false_verdicts(design, count, each)
            print_row(design.name, count, [rates.false_fail, rates.false_pass])
            faults += [f"{design.name}: {fault}" for fault in rates.faults]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
