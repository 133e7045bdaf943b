"""Who was counted, and who was lost."""
