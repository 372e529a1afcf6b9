"""The BiLSTM with attention to which Dankers et al. 2021 compare their LSTM."""

from morpholens.modeling.bilstm_attention.model import BiLSTMAttentionForInflection
from morpholens.modeling.bilstm_attention.recipes import fast, paper
from morpholens.modeling.training.architecture import Architecture

BILSTM_ATTENTION = Architecture(BiLSTMAttentionForInflection, recipes={"fast": fast, "paper": paper})
