"""The kinds of expected failure."""

from typing import Self

from thresher.models.outcomes import Outcome


class ThresherError(Exception):
    """Something that the user can put right. The message says what, and no traceback is shown."""


class StorageError(ThresherError):
    """The disk or the database failed. Nothing more can be stored until it is put right."""


class S3Error(ThresherError):
    """The S3 store failed."""


class NotInS3Error(S3Error):
    """The store works, but lacks an object or has moved it to cold storage."""


class ServerLostError(ThresherError):
    """The Prefect server has gone. Threads that were calling it go on retrying for minutes."""


class BusyError(ThresherError):
    """Another process holds a lock."""

    @classmethod
    def crawling(cls, folder: object) -> Self:
        """The refusal of a second crawl."""
        return cls(f"{folder} is being crawled by another process. Wait for that run to end, or stop it.")


class PageError(Exception):
    """A problem with one URL. It is recorded against that URL, and the round goes on."""

    def __init__(self, outcome: Outcome, detail: str = "") -> None:
        super().__init__(outcome, detail)
        self.outcome = outcome
        self.detail = detail
