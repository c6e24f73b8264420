"""The log, the database and the records that the API and the workers share."""
