"""Greetings, sign-offs and footers. `remover.Formulas` learns them from a stream and takes them out of its texts."""
