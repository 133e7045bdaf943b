"""What a polls analysis measures."""

from auditlang.results.keys import CELLS_OF_A_FINDING, Measure

POINTS = Measure("points")
INTERVAL_MINUTES = Measure("interval_minutes", "number")
MEAN_MULTIPLIER = Measure("mean_multiplier", "number", CELLS_OF_A_FINDING)
SHARE_SURGING = Measure("share_surging", "share", CELLS_OF_A_FINDING)

EPISODES = Measure("episodes")
EPISODES_CENSORED = Measure("episodes_censored")
UNSEEN_STARTS = Measure("unseen_starts")
POLLING_GAPS = Measure("gaps")
MEDIAN_MINUTES = Measure("median_minutes", "number", CELLS_OF_A_FINDING)

SURGE_AREAS = Measure("surge_areas", discloses=CELLS_OF_A_FINDING)
UNASSIGNED_POINTS = Measure("unassigned_points")
KM_ACROSS = Measure("km_across", "number")

SUPPLY_RESPONSE = Measure("supply_response", "number", CELLS_OF_A_FINDING)
SUPPLY_PLACEBO = Measure("supply_placebo", "number")
SUPPLY_CHANGES = Measure("supply_changes")

GAP = Measure("gap", "number", CELLS_OF_A_FINDING)
SHARE_SURGING_GAP = Measure("share_surging_gap", "points")
AREAS = Measure("areas")

MAIN = (MEAN_MULTIPLIER, SHARE_SURGING, EPISODES, MEDIAN_MINUTES, SURGE_AREAS, SUPPLY_RESPONSE)
