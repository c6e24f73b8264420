"""Errors whose message is written for the user: what is wrong, with the value, and what to do."""


class TopictideError(Exception):
    """`status` is the HTTP status that answers it."""

    status = 500


class NotFoundError(TopictideError):
    status = 404


class ConflictError(TopictideError):
    status = 409


class TooLargeError(TopictideError):
    status = 413


class InvalidError(TopictideError):
    status = 422


class BusyError(TopictideError):
    status = 429


class UnavailableError(TopictideError):
    status = 503


class FormatError(TopictideError):
    """Stored data is of a newer format than this release reads."""


class LeaseLostError(TopictideError):
    """Another worker owns the stream now, or it was deleted."""
