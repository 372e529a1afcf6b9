"""Several systems side by side, from the most accurate."""
