"""The pages from which the instructor runs the course as a whole."""
