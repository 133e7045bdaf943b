"""For each analysis: a spec's body, and one hand-written query over the same columns.

Work named `-unique` reads columns whose combinations seldom repeat, so its rows cannot be condensed.
"""

TREATMENT = "outcome revenue { better: higher }\ntreatment coupon {\ncontrol: 0\nassignment: randomized\n}\n"
_GROUPS = {
    "white": "nh_white_alone",
    "black": "nh_black_alone",
    "hispanic": "hispanic_total",
    "api": "nh_api_alone",
    "aian": "nh_aian_alone",
    "2prace": "nh_mult_total",
}
_SHARES = ", ".join(f"{adults} / sum({adults}) over () s{at}" for at, adults in enumerate(_GROUPS.values()))
_WEIGHTS = ", ".join(f"coalesce(pct{group}, 1) * coalesce(s{at}, 1) w{at}" for at, group in enumerate(_GROUPS))
_SUMS = ", ".join(
    f"sum(w{at} / w), " + ", ".join(f"sum(w{at} / w * w{other} / w)" for other in range(1, at + 1))
    for at in range(1, 6)
)
INFERRING = (
    f"select approved, count(*), {_SUMS} from (select approved, {_WEIGHTS}, w0 + w1 + w2 + w3 + w4 + w5 w from rows "
    f"left join 'FOLDER/surnames.csv' on upper(last_name) = name left join (select zcta5, {_SHARES} from "
    "'FOLDER/places.csv') on zip = zcta5) group by all"
)
WORK = {
    "price": (
        """data tracts = "rows_tracts.csv"
        protected share { kind: area }
        outcome per_mile = fare / miles
        comparison c {
          design: cross_section
          outcome: per_mile
          by: share
          controls: log(miles), score
          fixed: hour
          errors: cr1
        }""",
        "select tract, hour, count(*), sum(l), sum(score), sum(y), sum(l * l), sum(l * score), sum(score * score), "
        "sum(l * y), sum(score * y) from (select *, ln(miles) l, fare / miles y from rows) group by all",
    ),
    "criteria": (
        """policy approve = score >= 0.5 { effect: benefit }
        criteria c {
          policy: approve
          outcome: repaid
          by: race, sex, cross(race, sex)
          independence: ratio >= 80%
          separation: gap <= 5%
          sufficiency: gap <= 5%
        }""",
        "select race, sex, score >= 0.5, repaid, count(*) from rows group by all",
    ),
    "search": (
        """policy approve = score >= 0.5 { effect: benefit }
        criteria c {
          policy: approve
          by: race, sex
          independence: ratio >= 80%
          search: race, sex, twin, coupon, repaid, hour, miles, fare
        }""",
        "select race, sex, twin, coupon, repaid, hour // 6, floor(miles / 3), floor(fare / 8), score >= 0.5, "
        "count(*) from rows group by all",
    ),
    "regression-hc2": (
        """comparison c {
          design: cross_section
          outcome: fare
          by: race
          controls: miles, score, sex
        }""",
        "select race, sex, count(*), sum(fare), sum(miles), sum(score), sum(fare * miles), sum(fare * score), "
        "sum(miles * miles), sum(miles * score), sum(score * score) from rows group by all",
    ),
    "regression-cr2": (
        """protected minority { kind: area }
        comparison c {
          design: cross_section
          outcome: fare
          by: minority
          controls: miles
          fixed: hour
        }""",
        "select minority, hour, count(*), sum(fare), sum(miles), sum(fare * miles), sum(miles * miles) "
        "from rows group by all",
    ),
    "within": (
        """protected minority { kind: area }
        comparison c {
          design: within
          outcome: fare
          by: minority
          controls: miles
          fixed: rider, hour
        }""",
        "select rider, count(*), sum(minority), sum(fare), sum(miles) from rows group by all",
    ),
    "counterfactual": (
        """protected minority { kind: area }
        outcome price = miles * max(1, 0.5 + minority + score)
        comparison c {
          design: counterfactual
          outcome: price
          by: minority
          change: score
          to: 0.5
        }""",
        "select minority, count(*), sum(miles * greatest(1, 0.5 + minority + score)), "
        "sum(miles * greatest(1, 1 + minority)) from rows group by all",
    ),
    "caps": (
        """protected minority { kind: area }
        surge s {
          design: caps
          outcome: fare
          multiplier: max(1, 0.5 + minority + score)
          by: minority
          caps: 1.5, 1
        }""",
        "select minority, count(*), sum(fare), sum(fare / greatest(1, 0.5 + minority + score)), "
        "sum(fare * least(1, 1.5 / greatest(1, 0.5 + minority + score))) from rows group by all",
    ),
    "experiment": (
        TREATMENT
        + """policy everyone = true
        policy high = score >= 0.5
        policy top = score >= 0.9
        policy far = miles > 6
        policy both = score >= 0.5 and hour < 12
        comparison e {
          design: experiment
          treatment: coupon
          outcome: revenue
          by: race, sex
        }
        comparison p {
          design: policies
          policies: everyone, high, top, far, both
          treatment: coupon
          outcome: revenue
          by: race, sex
        }""",
        "select coupon, race, sex, score >= 0.5, score >= 0.9, miles > 6, hour < 12, count(*), sum(revenue), "
        "sum(revenue * revenue) from rows group by all",
    ),
    "learned-rule": (
        TREATMENT
        + """policy best {
          learn: revenue
          treatment: coupon
          inputs: score, miles, hour
        }
        comparison p {
          design: policies
          policies: best
          treatment: coupon
          outcome: revenue
          by: sex
        }""",
        "select coupon, sex, floor(score * 16), floor(miles * 1.7), hour, count(*), sum(revenue) from rows group by "
        "all",
    ),
    "logit": (
        """comparison c {
          design: cross_section
          outcome: repaid
          by: race
          controls: score
          model: logistic
        }""",
        "select race, count(*), sum(repaid), sum(score), sum(repaid * score), sum(score * score) from rows group by "
        "all",
    ),
    "logit-unique": (
        """comparison c {
          design: cross_section
          outcome: repaid
          by: race
          controls: score, fare
          model: logistic
        }""",
        "select race, count(*), sum(repaid), sum(score), sum(fare), sum(repaid * score), sum(repaid * fare), "
        "sum(score * score), sum(score * fare), sum(fare * fare) from rows group by all",
    ),
    "proxies": (
        """comparison c {
          design: proxies
          inputs: score, miles, hour
          by: sex
        }""",
        "select sex, floor(score * 16), floor(miles * 1.7), hour, count(*) from rows group by all",
    ),
    "frontier": (
        """policy approve = score >= 0.5 and hour < 20
        frontier f {
          outcome: repaid
          by: sex
          inputs: score, hour
          policies: approve
        }""",
        "select sex, floor(score * 24), hour, repaid, score >= 0.5, count(*) from rows group by all",
    ),
    "frontier-unique": (
        """policy approve = score >= 0.5 and hour < 20
        frontier f {
          outcome: repaid
          by: sex
          inputs: score, hour, fare
          policies: approve
        }""",
        "select sex, floor(score * 24), hour, floor(fare), repaid, score >= 0.5, count(*) from rows group by all",
    ),
    "standard": (
        """policy screen {
          score: score
          effect: benefit
        }
        criteria c {
          policy: screen
          by: sex, race
          standard: nyc_ll144
        }""",
        "select sex, race, score, count(*) from rows group by all",
    ),
    "strata": (
        """policy approve = score >= 0.5 { effect: benefit }
        criteria c {
          policy: approve
          by: race
          strata: hour
          standard: four_fifths
        }""",
        "select race, hour, score >= 0.5, count(*) from rows group by all",
    ),
    "calibration": (
        """policy approve = score >= 0.5 {
          score: score
          effect: benefit
        }
        criteria c {
          policy: approve
          outcome: repaid
          by: race
          calibration: gap <= 5%
        }""",
        "select race, floor(score * 20), count(*), sum(score), sum(repaid), sum(score * repaid) from rows group by all",
    ),
    "probability": (
        """protected minority { kind: probability }
        policy approve = score >= 0.5 { effect: benefit }
        criteria c {
          policy: approve
          by: minority
          independence: gap <= 2%
        }""",
        "select score >= 0.5, count(*), sum(minority), sum(minority * minority) from rows group by all",
    ),
    "inferred": (
        """data surnames = "surnames.csv"
        data places = "places.csv"
        protected race {
          kind: inferred
          surname: last_name == surnames.name
          place: zip == places.zcta5
        }
        policy approved { effect: benefit }
        criteria c {
          policy: approved
          by: race
          independence: gap <= 2%
        }""",
        INFERRING,
    ),
    "equal-score": (
        """outcome fare { better: lower }
        policy top {
          score: score
          budget: 3%
          effect: benefit
        }
        comparison c {
          design: equal_score
          policies: top
          outcome: fare
          by: race
        }""",
        "select race, floor(score * 100), count(*), sum(fare), sum(fare * fare) from rows group by all",
    ),
    "pay": (
        """comparison c {
          design: pay
          base: fare
          variable: revenue
          hours: miles
          by: sex
          category: hour
          controls: category(hour), score
          standard: eu_2023_970
        }""",
        "select sex, hour, count(*), avg(fare), median(fare), avg(revenue), median(revenue), "
        "median((fare + revenue) / miles) from rows group by rollup (sex, hour)",
    ),
    "benchmark": (
        """population picked {
          from: rows
          keep: score >= 0.9
        }
        population sampled {
          from: rows
          keep: coupon == 1
        }
        comparison c {
          design: benchmark
          population: picked
          against: sampled
          by: race
          strata: hour
          effect: harm
        }""",
        "select race, hour, count(*) filter (score >= 0.9), count(*) filter (coupon = 1) from rows group by all",
    ),
    "paired": (
        """comparison c {
          design: paired
          pair: pair
          outcome: repaid
          by: twin
        }""",
        "select d, count(*) from (select sum(if(twin = 'Elder', repaid, -repaid)) d from rows group by pair) group "
        "by all",
    ),
    "polls": (
        """surge s {
          design: polls
          multiplier: max(1, round(0.2 + score, 1))
          time: polled_at
          cell: point
        }""",
        "select count(*), sum(m), count(*) filter (m > 1 and before = 1) from (select greatest(1, round(0.2 + score, "
        "1)) m, lag(m) over (partition by point order by polled_at) as before from rows)",
    ),
}
WORK["price-trips"] = WORK["price"][0].replace("rows_tracts", "trips_tracts"), WORK["price"][1]
# A tract's share makes the rows clustered, and so the cells 600 times as many.
WORK["search-clustered"] = (
    WORK["search"][0].replace("miles, fare", "miles, minority"),
    WORK["search"][1].replace("floor(fare / 8)", "tract"),
)
POPULATIONS = dict.fromkeys(["price", "price-trips"], "join: rows.tract == tracts.tract")
FILES = {"inferred": "borrowers", "price-trips": "trips"}
MOST_ROWS = {"polls": 5_000_000}
