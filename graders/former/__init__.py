"""Dotted paths that format 1 made public, and whose code has since moved. Re-exports only.

`former/course/plugins.py` is imported as `graders.course.plugins`, and so on: the package of that
name has its folder here on its `__path__`. Courses hold these paths, so none may go. Nothing of
ours uses them.
"""
