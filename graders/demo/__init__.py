"""`arbres demo`: a simulated class, and the whole cycle run on it."""
