"""Which targeting rule gains most, and whom it reaches."""
