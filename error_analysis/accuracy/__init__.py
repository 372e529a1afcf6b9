"""How many forms a system gets right, overall and by group."""
