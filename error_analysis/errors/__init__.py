"""The error analysis of King et al. 2020, section 4, with every step automated."""
