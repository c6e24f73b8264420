"""The read side: what queries take from blocks, tallies and fits."""
