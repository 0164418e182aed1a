"""Former modules of `graders.course`."""
