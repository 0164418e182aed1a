"""What runs beside student code. It imports nothing that knows an answer.

It runs in the course's own Python, from 3.9 on, so it needs only the standard library and IPython.
"""
