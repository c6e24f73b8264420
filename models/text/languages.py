"""The languages that have stop words."""

LANGUAGES = ("auto", "de", "en", "es", "fr", "it", "pt", "ru", "zh")
