"""Trains several systems, runs every analysis that applies, and writes one report."""
