"""Cases from examples: what the examples share, and how other such cases are drawn."""
