"""Independence, separation and sufficiency."""
