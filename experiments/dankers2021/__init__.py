"""Dankers et al. 2021: how an LSTM learns German plurals."""
