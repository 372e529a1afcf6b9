"""Judges strings: edits, inflection classes, metrics, significance and errors. No torch."""

from pathlib import Path

METRIC = str(Path(__file__).with_name("inflection_metric.py"))  # For `evaluate.load`.
