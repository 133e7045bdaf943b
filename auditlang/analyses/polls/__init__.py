"""What repeated polls of a price multiplier show about surge."""
