"""Writes the synthetic hiring data beside this file. No row describes a real person.

The screening score reads a referral and a career break. Referrals are rarer among Black and Hispanic
applicants and breaks are commoner among women, while neither says anything about who is qualified.
"""

import csv
from pathlib import Path

import numpy as np

APPLICANTS = 9000
RACES = {"White": 0.47, "Black": 0.19, "Hispanic": 0.2, "Asian": 0.13, "Native American": 0.01}
REFERRAL_RATES = {"White": 0.42, "Black": 0.08, "Hispanic": 0.27, "Asian": 0.4, "Native American": 0.3}
BASE_PAY = {"Analyst": 68000, "Engineer": 91000, "Support": 47000}


def write(folder):
    random = np.random.RandomState(2027)  # this generator's stream is frozen across numpy's releases
    applicants = [["applicant", "applied", "role", "years_experience", "referred", "score", "qualified", "offer"]]
    survey = [["applicant", "sex", "race"]]
    for number in range(1, APPLICANTS + 1):
        sex, race = random.choice(["Female", "Male"]), random.choice(list(RACES), p=list(RACES.values()))
        role, years, skill = random.choice(list(BASE_PAY)), random.poisson(6), random.normal()
        referred = random.rand() < REFERRAL_RATES[race]
        had_break = random.rand() < (0.2 if sex == "Female" else 0.1)
        score = round(48 + 11 * skill + 0.8 * years + 14 * referred - 3 * had_break + random.normal(0, 6))
        qualified = skill + random.normal(0, 0.6) > 0.2
        pay = BASE_PAY[role] + 1500 * years + 2500 * referred - 900 * (sex == "Female") + random.normal(0, 4000)
        offer = round(pay, -2) if score >= 60 and qualified else None
        applied = np.datetime64("2025-12-15") + random.randint(380)
        name = f"S{number:05}"
        applicants.append([name, applied, role, years, int(referred), score, int(qualified), offer and int(offer)])
        if random.rand() < 0.98:
            survey.append([name, sex, race if random.rand() < 0.99 else ""])
    for name, rows in (("synthetic_applicants.csv", applicants), ("synthetic_survey.csv", survey)):
        with (folder / name).open("w", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    write(Path(__file__).parent)
