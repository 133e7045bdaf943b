"""What a treatment did, and for whom."""
