"""Text, topic models, dynamics, bursts and measures: arrays in, arrays out, no I/O."""
