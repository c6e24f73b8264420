"""Hall, Jurafsky and Manning's measures of topics over time, with their uncertainty."""
