"""The log: each stream's inbox of entries that are durable but not yet in the database."""
