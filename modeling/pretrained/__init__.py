"""Anybody's causal or sequence-to-sequence model from transformers: prompted, or fine-tuned."""
