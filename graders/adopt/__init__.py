"""`arbres adopt`: from tests written as asserts to exercises that the judge grades."""
