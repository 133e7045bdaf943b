import numpy as np
import pandas as pd
import pytest

SPEC = 'protected group { reference: "A" }\ncomparison p {\ndesign: proxies\ninputs: INPUTS\nby: group\n}\n'


def people(size, seed=0):
    random = np.random.default_rng(seed)
    member = random.random(size) < 0.3
    noise = {f"n{index}": random.normal(size=size) for index in range(8)}
    tell = (random.random(size) < np.where(member, 0.8, 0.3)).astype(int)
    return pd.DataFrame(
        {"group": np.where(member, "B", "A"), "tell": tell, "level": member + random.normal(size=size), **noise}
    )


def test_aucs_are_near_their_true_values(bench):
    results = bench.run(SPEC.replace("INPUTS", "tell, level, n0"), people(40_000))
    truths = {"tell": 0.75, "level": 0.76, "n0": 0.5, "all but level": 0.75}
    for name, truth in truths.items():
        assert results.estimate(f"p/{name}/auc/group=B") == pytest.approx(truth, abs=0.015)
    assert results["p/all/auc/group=B"]["low"] > 0.8


def test_many_noisy_inputs_reveal_nothing_on_held_out_rows(bench):
    found = bench.run(SPEC.replace("INPUTS", ", ".join(f"n{index}" for index in range(8))), people(1500))[
        "p/all/auc/group=B"
    ]
    assert found["low"] < 0.5 < found["high"]


def test_the_input_that_carries_a_rules_gap_is_found(bench):
    rows = people(20_000)
    results = bench.run("policy d = tell and n0 > 0\n" + SPEC.replace("INPUTS", "tell, n0, level"), rows)
    rows["d"] = (rows.tell == 1) & (rows.n0 > 0)
    within = rows.groupby(["tell", "group"]).d.mean().unstack().eval("B - A") @ rows.tell.value_counts(normalize=True)
    whole = rows.groupby("group").d.mean().diff()["B"]
    assert results.estimate("p/d/through/group=B/tell") == pytest.approx(whole - within)
    assert results.estimate("p/d/through/group=B/n0") == pytest.approx(0, abs=0.01)
    assert "p/d/through/group=B/level" not in results
