"""What every trained model shares, network or rule learner: its description, its input, its answers and its folder."""

# Here, where the command line reads them without importing pandas.
DEFAULT_ARCHITECTURE, DEFAULT_BEAM = "transducer", 5
