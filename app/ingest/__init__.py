"""From a request body to a durable entry in the log."""
