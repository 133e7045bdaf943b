"""Number formats, and the sentences that analyses share."""
