"""Probes of any network, by layer and position."""
