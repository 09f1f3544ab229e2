"""The `thresher` command."""

import io
import os
import sys

from thresher.models.errors import ServerLostError, ThresherError


def main() -> None:
    """Run a command, and turn an expected failure into one message and an exit code."""
    # The arrays are small and the cores are busy with parsing, so BLAS threads would only spin.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(name, "1")
    # After a kill, multiprocessing frees what the workers held, and need not say so.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    os.environ["PYTHONSAFEPATH"] = "1"  # No Python that this one starts imports from a crawl's folder.
    from thresher.app import app
    from thresher.process import own_process
    from thresher.terminal import say

    own_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A title must not end a command in a narrow locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except ThresherError as error:
        say(f"thresher: {error}")
        if isinstance(error, ServerLostError):
            os._exit(1)  # An orderly exit would wait for those threads.
        sys.exit(1)
    except OSError as error:
        say(f"thresher: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        sys.exit(1)
