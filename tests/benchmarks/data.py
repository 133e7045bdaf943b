"""Writes one of the synthetic files, as Parquet or as CSV. `rows` is wide, with text keys, skewed groups and blanks.

python -m tests.benchmarks.data ROWS FOLDER/NAME.parquet
"""

import sys
from pathlib import Path

import duckdb

ROWS = """
select 'A-' || i as application, 'Group ' || floor(6 * u(i, 1) ^ 2)::int race,
    if(u(i, 2) < 0.02, null, if(u(i, 2) < 0.5, 'Female', 'Male')) sex,
    round(u(i, 3), 3) score, (u(i, 4) < u(i, 3))::int repaid,
    'T' || floor(600 * u(i, 5) ^ 2)::int tract, round(u(floor(600 * u(i, 5) ^ 2)::bigint, 6), 4) minority,
    floor(24 * u(i, 7))::int as hour, round(1 + 9 * u(i, 8) ^ 2, 1) miles,
    if(u(i, 14) < 0.01, null, round(3 + miles * (1.5 + minority / 3 + u(i, 9)), 2)) fare,
    (u(i, 10) < 0.5)::int coupon, if(u(i, 11) < 0.1 + 0.05 * coupon * score, round(20 + 90 * u(i, 12), 2), 0) revenue,
    floor({rows} / 10 * u(i, 13))::int rider, i // 2 pair, if(i % 2 = 0, 'Elder', 'Younger') twin,
    i % 20 point, timestamp '2026-01-01' + to_minutes(i // 20) polled_at
from range({rows}) t(i)
"""

# Only what the price audit reads, as numbers, in many more cells.
TRIPS = """
select floor(1000 * u(i, 1) ^ 1.5)::int tract, floor(168 * u(i, 2))::int as hour,
    round(0.3 + 15 * u(i, 3) ^ 3, 2) miles,
    round(u(i, 4), 2) score, round(2.75 + miles * (1.2 + u(tract, 6) / 3 + u(i, 5)) + score, 2) fare
from range({rows}) t(i)
"""

# The tables are as long as the Census's. One name in eight is not listed, and one in twenty is not one plain word.
BORROWERS = """
select surname(floor(180000 * u(i, 1) ^ 4)) || case when u(i, 2) < 0.02 then ' Jr.' when u(i, 2) < 0.05
    then '-' || surname(floor(160000 * u(i, 3) ^ 4)) else '' end last_name,
    lpad((1000 + floor(34000 * u(i, 4) ^ 2))::int::text, 5, '0') zip, (u(i, 5) < 0.7)::int approved
from range({rows}) t(i)
"""
SURNAMES = """
select upper(surname(i)) as name, 100 + 2000000 // (i + 1) count, round(50 * u(i, 1), 2) pctwhite,
    round(50 - pctwhite, 2) pctblack, round(20 * u(i, 2), 2) pctapi, round(20 - pctapi, 2) pctaian,
    round(30 * u(i, 3), 2) pct2prace, round(30 - pct2prace, 2) pcthispanic
from range(160000) t(i)
"""
ADULTS = ("hispanic_total", "nh_white_alone", "nh_black_alone", "nh_aian_alone", "nh_api_alone", "nh_mult_total")
NONE = ("other_alone", "white_other", "black_other", "aian_other", "asian_hpi", "api_other", "asian_hpi_other")


def write(rows, path):
    counts = [f"1 + floor(5000 * u(i, {at}) ^ 3)::int {name}" for at, name in enumerate(ADULTS)]
    counts += [f"0 nh_{name}" for name in NONE]
    folder, query = path.parent, {"rows": ROWS, "trips": TRIPS, "borrowers": BORROWERS}[path.stem]
    folder.mkdir(parents=True, exist_ok=True)
    duckdb.execute(f"""
        create macro u(i, k) as (hash(i::bigint * 32 + k) % 1000003) / 1000003.0;
        create macro surname(i) as 'K' || translate(i::int::text, '0123456789', 'aeioulnrst') || 'son';
        set preserve_insertion_order = false;
        copy (select 'T' || i tract, round(u(i, 6), 4) as share from range(600) t(i)) to '{folder}/rows_tracts.csv';
        copy (select i tract, round(u(i, 6), 4) as share from range(1000) t(i)) to '{folder}/trips_tracts.csv';
        copy ({SURNAMES}) to '{folder}/surnames.csv';
        copy (select lpad(i::text, 5, '0') zcta5, {", ".join(counts)} from range(1000, 34800) t(i))
            to '{folder}/places.csv';
        copy ({query.format(rows=rows)}) to '{path}';
    """)


if __name__ == "__main__":
    write(int(float(sys.argv[1])), Path(sys.argv[2]))
