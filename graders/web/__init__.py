"""`arbres serve`: handing in, early results and marking, on the course's own records."""
