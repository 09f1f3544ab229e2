"""An S3-compatible store. Every upload is read back and checked by our own hash."""

import base64
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from urllib3.exceptions import HTTPError

from thresher.models.errors import NotInS3Error, S3Error

_CONFIG = Config(
    connect_timeout=10,
    read_timeout=30,
    retries={"mode": "standard", "max_attempts": 2},
    # Other stores reject or, worse, keep the checksum trailers that boto3 sends by default.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
_ADVICE = {
    "403": _KEYS,
    "404": "The bucket does not exist; create it first.",
    "InvalidAccessKeyId": _KEYS,
    "SignatureDoesNotMatch": _KEYS,
}
_ABSENCES = {"NoSuchKey", "InvalidRange", "InvalidObjectState"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Version:
    """One stored version of an object. In a bucket without versioning, each object has just its latest."""

    name: str
    id: str
    size: int
    is_latest: bool


class S3Folder:
    """The objects under one prefix, given as s3://BUCKET/PREFIX."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        try:
            with self._explaining_faults():
                self._client = boto3.Session().client("s3", config=_CONFIG)
        except ValueError as error:
            raise S3Error(
                f"The S3 client cannot be set up. {error}. AWS_ENDPOINT_URL must be a URL with http:// or https://."
            ) from error

    def check(self) -> None:
        """Fail unless the bucket can be reached. Some stores accept a put to one that does not exist."""
        with self._explaining_faults():
            self._client.head_bucket(Bucket=self._bucket)

    def upload(self, path: Path, name: str) -> None:
        """Store a file, and fail unless the store gives the same bytes back."""
        with self._explaining_faults(), path.open("rb") as file:
            expected = hashlib.file_digest(file, "sha256").digest()
            file.seek(0)
            # The store refuses other bytes than these, and a bucket with Object Lock takes no upload without it.
            md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).digest()
            file.seek(0)
            self._client.put_object(
                Bucket=self._bucket, Key=self._prefix + name, Body=file, ContentMD5=base64.b64encode(md5).decode()
            )
            stored = hashlib.sha256()
            for chunk in self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)["Body"].iter_chunks(
                1 << 20
            ):
                stored.update(chunk)
        if stored.digest() != expected:
            raise S3Error(f"{self.url}/{name} differs from what was uploaded. The local copy is kept.")

    def download(self, name: str, path: Path, version: str | None = None) -> None:
        """Copy an object to a file: its latest version, unless another is given."""
        with self._explaining_faults():
            self._client.download_file(
                self._bucket, self._prefix + name, str(path), {"VersionId": version} if version else None
            )

    def versions(self, folder: str) -> list[Version]:
        """Every version of every object in a subfolder."""
        with self._explaining_faults():
            pages = self._client.get_paginator("list_object_versions").paginate(
                Bucket=self._bucket, Prefix=f"{self._prefix}{folder}/"
            )
            return [
                Version(
                    name=entry["Key"].removeprefix(self._prefix),
                    id=entry["VersionId"],
                    size=entry["Size"],
                    is_latest=entry["IsLatest"],
                )
                for page in pages
                for entry in page.get("Versions", [])
            ]

    def delete(self, version: Version) -> None:
        """Delete one version for good. Object Lock is never bypassed."""
        with self._explaining_faults():
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + version.name, VersionId=version.id)

    def read(self, name: str, start: int, length: int) -> bytes:
        """Part of an object, with one range request."""
        with self._explaining_faults():
            part = self._client.get_object(
                Bucket=self._bucket, Key=self._prefix + name, Range=f"bytes={start}-{start + length - 1}"
            )
            return bytes(part["Body"].read())

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            code = error.response.get("Error", {}).get("Code", "")
            kind = NotInS3Error if code in _ABSENCES else S3Error
            raise kind(f"The S3 store refused {self.url}: {error}. {_ADVICE.get(code, '')}".strip()) from error
        except (BotoCoreError, Boto3Error, HTTPError) as error:
            raise S3Error(f"The S3 store for {self.url} failed: {error}") from error


@cache
def s3_folder(url: str) -> S3Folder:
    """The process's client for a folder."""
    return S3Folder(url)
