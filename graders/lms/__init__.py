"""Moodle's, Canvas's and plain files, in and out. It knows nothing of nbgrader or of grading."""
