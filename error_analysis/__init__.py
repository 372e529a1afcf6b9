"""Judges strings: edits, inflection classes, metrics and errors. No torch."""
