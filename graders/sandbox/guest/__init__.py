"""What runs beside student code. It imports nothing that knows an answer."""
