"""Diagnostic classification (Dankers et al. 2021, section 4): what linear probes read from the encoder."""
