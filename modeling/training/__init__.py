"""Trains many seeds at once, on one process or several."""
