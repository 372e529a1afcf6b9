"""The layers and base classes that the architectures share."""
