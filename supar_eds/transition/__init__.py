"""A transition parser for five frameworks, after Che et al. (2019)."""
