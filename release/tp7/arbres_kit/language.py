"""The language of the self-check. A release writes the course's own here."""

LANGUAGE = "fr"
