"""What a polls analysis measures."""

from auditlang.results.keys import CELLS, Measure

ROWS = Measure("rows")
POINTS = Measure("points")
INTERVAL_MINUTES = Measure("interval_minutes", "number")
MEAN_MULTIPLIER = Measure("mean_multiplier", "number", CELLS)
SHARE_SURGING = Measure("share_surging", "share", CELLS)

EPISODES = Measure("episodes")
EPISODES_CENSORED = Measure("episodes_censored")
UNSEEN_STARTS = Measure("unseen_starts")
POLLING_GAPS = Measure("gaps")
MEDIAN_MINUTES = Measure("median_minutes", "number", CELLS)

SURGE_AREAS = Measure("surge_areas", discloses=CELLS)
UNASSIGNED_POINTS = Measure("unassigned_points")
KM_ACROSS = Measure("km_across", "number")

SUPPLY_RESPONSE = Measure("supply_response", "number", CELLS)
SUPPLY_PLACEBO = Measure("supply_placebo", "number")
SUPPLY_CHANGES = Measure("supply_changes")

GAP = Measure("gap", "number", CELLS)
SHARE_SURGING_GAP = Measure("share_surging_gap", "points")
AREAS = Measure("areas")

MAIN = (MEAN_MULTIPLIER, SHARE_SURGING, EPISODES, MEDIAN_MINUTES, SURGE_AREAS, SUPPLY_RESPONSE)
