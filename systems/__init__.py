"""Anything that inflects, behind one protocol. Nothing here loads torch until a network is asked for."""
