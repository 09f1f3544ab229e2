"""When a crawl's topic has run dry, and what a run may spend after that.

A dry crawl no longer searches its frontier. It revisits, and follows leads: the links that are new on revisited pages.
"""

from collections.abc import Sequence

# With fewer relevant pages, a crawl may have met only its seeds and some strays.
FOUND_TOPIC = 10
# Enough requests to try the other seeds and cross a few tunnels.
_SHORTEST_PATIENCE = 200
# A long crawl has longer gaps between its finds, so it waits for this share of its requests,
_PATIENCE_SHARE = 0.25
# up to a whole default budget. So does one that has only a few relevant pages.
LONGEST_PATIENCE = 1_000
# The scorer takes about this share of off-topic pages for relevant.
_DRY_HARVEST = 0.02

MOST_LEADS = 1_000
# The leads that a dry run may try: a few, one for each revisit, and more for each relevant page that they give.
_FIRST_LEADS, _LEADS_PER_FIND = 20, 10


def has_run_dry(latest: Sequence[bool], *, requests: int, relevant: int) -> bool:
    """Whether the search has stopped paying. One that has found nothing has yet to reach its topic.

    `latest` says whether each new URL of this search gave a relevant page, newest first. The counts are the crawl's.
    """
    patience = min(max(int(_PATIENCE_SHARE * requests), _SHORTEST_PATIENCE), LONGEST_PATIENCE)
    patience = patience if relevant >= FOUND_TOPIC else LONGEST_PATIENCE
    return relevant > 0 and len(latest) >= patience and sum(latest[:patience]) <= _DRY_HARVEST * patience


def leads_left(tried: Sequence[bool], *, revisits: int) -> int:
    """How many more leads a dry run may request, given whether each so far gave a relevant page."""
    return max(_FIRST_LEADS + revisits + _LEADS_PER_FIND * sum(tried) - len(tried), 0)
