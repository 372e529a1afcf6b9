"""What every trained model shares, network or rule learner: its description, its input, its answers and its folder."""
