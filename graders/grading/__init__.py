"""From a submission's bytes to its result, and from a class to the gradebook."""
