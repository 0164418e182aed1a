"""What staff do to a course, by a command or from a page of the service alike."""
