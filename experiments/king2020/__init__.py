"""King et al. 2020: the errors of MED on Russian, and what word vectors do about them."""
