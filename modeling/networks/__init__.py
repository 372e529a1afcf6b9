"""Each architecture: its equations for any number of seeds, and its transformers classes."""
