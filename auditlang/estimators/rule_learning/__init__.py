"""Rules learned from the training half of an experiment."""
