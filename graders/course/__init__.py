"""A course's folder and its settings."""
