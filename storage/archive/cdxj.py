"""The CDXJ index of a WARC file, as replay tools such as pywb read it."""

import json
import re
from pathlib import Path

from models.web.urls import origin_of
from storage.archive import warc


def path_for(warc_path: Path) -> Path:
    """Where the index of a WARC file goes."""
    return warc_path.with_name(warc_path.name.removesuffix(warc.SUFFIX) + ".cdxj")


def index_of(path: Path) -> bytes:
    """One sorted line for each response: its SURT key, its time, and where its record stands."""
    lines = []
    for offset, member in warc.members(path):
        fields, _ = warc.record_fields(member)
        if fields["WARC-Type"] == "response":
            response = warc.read_record(member)
            entry = {
                "url": response.url,
                "mime": response.header("content-type").partition(";")[0].strip() or "unk",
                "status": str(response.status),
                "digest": fields["WARC-Payload-Digest"],
                "length": str(len(member)),
                "offset": str(offset),
                "filename": path.name,
            }
            lines.append(
                (
                    f"{_surt(response.url)} {re.sub(r'[^0-9]', '', fields['WARC-Date'])[:14]} {json.dumps(entry)}\n"
                ).encode()
            )
    return b"".join(sorted(lines))


def _surt(url: str) -> str:
    """The key that replay tools look a URL up by: http://www.a.org/X/?b&a gives org,a)/x?a&b."""
    host, port = re.findall(r"//(?:www\d*\.)?(.*?)(:\d+)?$", origin_of(url))[0]
    path, _, query = url[len(origin_of(url)) :].lower().partition("?")
    ordered = f"?{'&'.join(sorted(query.split('&')))}" if query else ""
    return f"{','.join(reversed(host.split('.')))}{port}){path.rstrip('/') or '/'}{ordered}"
