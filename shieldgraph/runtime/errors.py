"""The one error that users see."""


class Refusal(Exception):
    """A job that cannot be done as asked. The message is one plain sentence that names the cause."""
