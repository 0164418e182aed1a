"""Making and proving assignments: init, new, release, the leak check, check."""
