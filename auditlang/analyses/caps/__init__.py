"""What a cap on a price multiplier would do to disparity and revenue."""
