"""Whole investigations: a training run with its cards, a study, and each paper."""
