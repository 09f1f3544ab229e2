"""WARC records as other programs write them."""

from tests.support.web import reply


def record(url, block, kind="response", day=1, **fields):
    """An uncompressed record. A block that is text is sent as a page."""
    block = reply(block) if isinstance(block, str) else block
    fields = {
        "WARC_Type": kind,
        "WARC_Target_URI": url,
        "WARC_Date": f"2020-01-{day:02}T00:00:00Z",
        "Content_Type": f"application/http; msgtype={kind}",
        "Content_Length": len(block),
    } | fields
    head = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items() if value is not None)
    return f"WARC/1.0\r\n{head}\r\n".encode() + block + b"\r\n\r\n"
