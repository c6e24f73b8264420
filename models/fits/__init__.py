"""Batch models over stored documents. `fitting.fit_topics` is the way in, and `result.Fit` what comes out."""
