"""From aggregates to estimates, with the evidence that the judge needs. Numbers only."""
