"""The crawl's folder, database, WARC files and S3 store. All SQL lives here."""

from sqlalchemy import Connection

__all__ = ["Connection"]
