"""Turns files and public data sets into rows. No torch."""
