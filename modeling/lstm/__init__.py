"""The LSTM without attention of Dankers et al. 2021."""

from morpholens.modeling.lstm.layers import LSTMLayers
from morpholens.modeling.lstm.recipes import fast, paper
from morpholens.modeling.training.architecture import Architecture

LSTM = Architecture(LSTMLayers, recipes={"fast": fast, "paper": paper})
