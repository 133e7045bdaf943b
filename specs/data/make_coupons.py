"""Writes the synthetic coupon data beside this file. No row describes a real person.

Shares and purchase rates follow the summary figures of a teaching case (Ascarza and Israeli, "Artea:
Designing Targeting Strategies"). The channel stands in for minority status and the abandoned cart for sex.
Each customer has two potential outcomes, and the coupon deters nobody.
"""

import csv
from pathlib import Path

import numpy as np

TESTED, NEXT_CAMPAIGN = 5000, 6000
# For each channel: its share of customers, their minority and female shares, and how readily they buy.
CHANNELS = {
    "Search": (0.41, 0.42, 0.53, 0.57),
    "Social": (0.21, 0.06, 0.51, 1.2),
    "Photos": (0.31, 0.06, 0.72, 1.25),
    "Referral": (0.05, 0.06, 0.44, 1.35),
    "Other": (0.02, 0.10, 0.47, 1.8),
}
DISCOUNT = 0.2
BEHAVIOR = ["channel", "cart", "past_purchases", "browsing_minutes"]


def customers(size, random):
    """Columns by name, with both potential outcomes."""
    shares, minority, female, readiness = np.array(list(CHANNELS.values())).T
    channel = random.choice(len(shares), size, p=shares)
    is_female = random.rand(size) < female[channel]
    cart = random.rand(size) < np.where(is_female, 0.2, 0.41)
    past = random.geometric(1 / 3.06, size) - 1
    chance = readiness[channel] * np.where(cart, 0.18, 0.075) * np.where(past > 5, 3.4, 0.48 + 0.16 * past)
    lift = (channel > 0) * np.where(cart, 0.12, 0.01) * (past <= 5)
    draw, basket = random.rand(size), random.gamma(5, 14.5, size)
    buys_without, buys_with = draw < chance, draw < chance + lift
    return {
        "channel": np.array(list(CHANNELS))[channel],
        "cart": cart.astype(int),
        "past_purchases": past,
        "browsing_minutes": np.clip(random.normal(13.7, 7, size).round(), 1, 37).astype(int),
        "sex": np.where(is_female, "Female", "Male"),
        "minority": (random.rand(size) < minority[channel]).astype(int),
        "buys_without": buys_without,
        "buys_with": buys_with,
        "revenue_without": (buys_without * basket).round(2),
        "revenue_with": (buys_with * basket * (1 - DISCOUNT)).round(2),
    }


def tested(people, random):
    """What a test sees of them."""
    coupon = random.rand(len(people["cart"])) < 0.5
    return {
        "coupon": coupon.astype(int),
        "bought": np.where(coupon, people["buys_with"], people["buys_without"]).astype(int),
        "revenue": np.where(coupon, people["revenue_with"], people["revenue_without"]),
    }


def write(folder):
    random = np.random.RandomState(2027)  # this generator's stream is frozen across numpy's releases
    people = customers(TESTED + NEXT_CAMPAIGN, random)
    people |= tested(people, random) | {"customer": np.arange(1, TESTED + NEXT_CAMPAIGN + 1)}
    files = {
        "synthetic_coupon_test.csv": (["customer", *BEHAVIOR, "coupon", "bought", "revenue"], slice(TESTED)),
        "synthetic_next_campaign.csv": (["customer", *BEHAVIOR], slice(TESTED, None)),
        "synthetic_demographics.csv": (["customer", "sex", "minority"], slice(None)),
    }
    for name, (columns, rows) in files.items():
        with (folder / name).open("w", newline="") as stream:
            values = zip(*(people[column][rows].tolist() for column in columns), strict=True)
            csv.writer(stream, lineterminator="\n").writerows([columns, *values])


if __name__ == "__main__":
    write(Path(__file__).parent)
