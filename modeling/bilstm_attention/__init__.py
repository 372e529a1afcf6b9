"""The BiLSTM with attention to which Dankers et al. 2021 compare their LSTM."""

from morpholens.modeling.bilstm_attention.layers import BiLSTMAttentionLayers
from morpholens.modeling.bilstm_attention.recipes import fast, paper
from morpholens.modeling.training.architecture import Architecture

BILSTM_ATTENTION = Architecture(BiLSTMAttentionLayers, recipes={"fast": fast, "paper": paper})
