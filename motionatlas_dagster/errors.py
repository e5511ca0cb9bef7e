"""The ways in which work can go wrong. Each kind has one consequence, and the message is for the user."""


class MotionAtlasError(Exception):
    """An expected problem: shown as its message, with no traceback."""

    exit_code = 1


class InputError(MotionAtlasError):
    """Bad input or settings. The message names the file, the place and the cause.

    Raised while one item is being worked on, it rejects that item and the run goes on.
    """

    exit_code = 2


class CallFailed(MotionAtlasError):
    """A model gave no usable reply. Nothing is stored, and the next run asks again."""


class RunStopped(MotionAtlasError):
    """No further work can succeed for now: an outage, a spent quota or budget, a full disk."""


class SetupError(RunStopped):
    """No further work can succeed until a setting changes: a bad key, an unknown model, a broken prompt."""

    exit_code = 2


class Deferred(MotionAtlasError):
    """A call was queued for a provider's batch. The item is tried again once the batch is collected."""
