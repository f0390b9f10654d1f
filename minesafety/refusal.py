class Refusal(Exception):
    """A request that cannot be met. Pages, the API, commands and jobs show the message as it is, with no traceback."""
