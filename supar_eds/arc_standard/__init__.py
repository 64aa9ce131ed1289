"""An arc-standard dependency parser, after Chen and Manning (2014)."""
