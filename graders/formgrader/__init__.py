"""What makes Formgrader and nbgrader's commands agree with `arbres`."""
