"""LTI 1.3: an LMS signs people in, and receives their final grades."""
