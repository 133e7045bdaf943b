"""Evidence to verdicts, and verdicts to findings with their five parts."""
