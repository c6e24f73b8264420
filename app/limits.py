"""Limits on requests. Each is set well above real use; docs/deployment.md lists them."""

BODY_BYTES = 32 * 2**20
"""Also after unzipping."""
HELD_BODY_BYTES = 256 * 2**20
"""Of all the bodies with documents that one process holds at a time."""
BODY_SILENCE_SECONDS = 60
SMALL_BODY_BYTES = 2**20
"""For every route that does not take documents."""
NESTING = 32
"""Of a JSON body's arrays and objects."""
UPLOAD_BYTES = 128 * 2**20
"""An uploaded file, unpacked."""
BATCH_DOCUMENTS = 10_000
TEXT_CHARACTERS = 1_000_000
ID_BYTES = 2048
METADATA_KEYS = 64
METADATA_KEY_CHARACTERS = 256
METADATA_VALUE_CHARACTERS = 4096
BACKLOG_DOCUMENTS = 500_000
BACKLOG_BYTES = 256 * 2**20
PAGE_ITEMS = 1000
