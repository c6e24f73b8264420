"""Burst alerts: a trigger on every document, stories told by BBTM, each slice's bursty topics, and silences."""
