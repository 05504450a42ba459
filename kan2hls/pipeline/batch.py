"""Work on several models: results are told as they come, and one failure stops no other."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from kan2hls.errors import InputError, RunError

# The commands print this logger on standard output, and the rest of `kan2hls` on standard error.
results = logging.getLogger("kan2hls.results")


@dataclass(frozen=True)
class Batch:
    errors: list[Exception] = field(default_factory=list)

    @contextmanager
    def item(self, subject: str = "") -> Iterator[None]:
        """Keep an error for the end, under the name of what it befell."""
        try:
            yield
        except (InputError, RunError) as error:
            named = subject in str(error)
            self.errors.append(error if named else type(error)(f"{subject}: {error}"))


@contextmanager
def batch() -> Iterator[Batch]:
    """Raise the errors of all items as one, which is the user's mistake only if each of them is."""
    work = Batch()
    yield work
    if work.errors:
        mistakes = all(isinstance(error, InputError) for error in work.errors)
        message = "\n".join(dict.fromkeys(map(str, work.errors)))
        raise (InputError if mistakes else RunError)(message) from work.errors[0]
