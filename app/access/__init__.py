"""Who may ask what, and how much a request may hold, settled before any route runs."""
