"""Asks what a model has learnt."""
