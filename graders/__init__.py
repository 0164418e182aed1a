"""The grading platform. This module stays empty: the sandbox's template imports it."""
