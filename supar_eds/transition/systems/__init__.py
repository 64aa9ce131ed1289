"""The transition systems and their oracles, in plain Python."""
