"""The LSTM without attention of Dankers et al. 2021."""

from morpholens.modeling.lstm.model import LSTMForInflection
from morpholens.modeling.lstm.recipes import fast, paper
from morpholens.modeling.training.architecture import Architecture

LSTM = Architecture(LSTMForInflection, recipes={"fast": fast, "paper": paper})
