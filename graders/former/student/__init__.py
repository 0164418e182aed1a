"""Former modules of `graders.student`."""
