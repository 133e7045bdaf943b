"""What a formula would give with one input changed."""
