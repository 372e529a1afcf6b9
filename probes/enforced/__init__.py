"""Real words with a feature swapped, or with material added (Dankers et al. 2021, Figures 5 and 4b)."""
