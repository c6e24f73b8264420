"""From texts to words."""
