"""Saying no, in the reader's language."""

from graders.kit.messages import Message, message


class Refusal(Exception):
    def __init__(self, status: int, said: Message | str, wait: int = 0, **values: object) -> None:
        """`said` is a message or its id. `wait` is the seconds before a retry can succeed."""
        self.status, self.wait = status, wait
        self.message = message(said, **values) if isinstance(said, str) else said
