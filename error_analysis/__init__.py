"""How right a system is, and why it errs: metrics, comparison and error categories. No torch."""

from pathlib import Path

METRIC = str(Path(__file__).with_name("inflection_metric.py"))  # For `evaluate.load`.
