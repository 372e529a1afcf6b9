"""Interventions that replace the activations at one site: interchange, and erasure."""
