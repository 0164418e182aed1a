"""The nbgrader side: release, repair, grade, gradebook, plugins."""
