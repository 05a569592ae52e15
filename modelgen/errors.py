"""The errors that users see. Each message is one line that says what to do next."""


class ModelgenError(Exception):
    """Anything that the command line reports in one line, without a traceback."""


class InputError(ModelgenError):
    """A file, an option or a model that cannot be used. The message gives the file and place."""


class MissingDataError(InputError):
    """A parameter that an instance does not state, and that training cannot stand in for."""


class LimitError(InputError):
    """Input past a limit of modelgen or of a solver."""


class SolverError(ModelgenError):
    """A solver that is missing, crashed or printed an error."""


class OutOfTimeError(LimitError):
    """Work that was stopped at its time limit, with nothing to show."""

    def __init__(self, message: str = "the time limit was reached; raise --time-limit") -> None:
        super().__init__(message)
