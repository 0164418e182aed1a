"""The workspace in the service: its page, its routes, and the queue of its runs."""
