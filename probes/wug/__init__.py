"""The wug test (Dankers et al. 2021, Figures 4a and 11), and how it compares with speakers."""
