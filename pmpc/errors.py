class UserError(ValueError):
    """A mistake that the user can mend. Commands print it as one line, with no traceback."""
