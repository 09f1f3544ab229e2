"""Example pages that are given as files."""

from thresher.models.errors import PageError, ThresherError
from thresher.models.parsing.content import parse_body
from thresher.models.reading import analyse
from thresher.models.relevance.profile import Profile

_NO_ADDRESS = "http://localhost/example"


def example_profile(content: bytes, name: str) -> Profile:
    """Read an example, which may be HTML, PDF or plain text."""
    try:
        document = parse_body(content, _NO_ADDRESS)
    except (PageError, RuntimeError) as error:
        raise ThresherError(f"The example {name} is not HTML, PDF or plain text that can be read.") from error
    profile = Profile.unpack(analyse(document, _NO_ADDRESS, content).profile)
    if not profile.keywords.words:
        raise ThresherError(f"The example {name} has no text.")
    return profile
