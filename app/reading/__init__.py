"""Reading what people have: their dates and their files."""
