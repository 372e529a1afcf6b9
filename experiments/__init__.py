"""Whole investigations: training runs, evaluations, studies and each paper's experiments."""
