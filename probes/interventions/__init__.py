"""Causal interventions (Dankers et al. 2021, section 5): one gradient step on the final state of the encoder."""
