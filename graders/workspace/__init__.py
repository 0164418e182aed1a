"""Doing an assignment in the browser: its cells, a draft of them as a notebook, and runs of it."""
