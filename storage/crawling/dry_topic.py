"""Whether the topic has run dry, and the leads that a dry crawl still follows."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, func, select

from thresher.models.links.exhaustion import FOUND_TOPIC, LONGEST_PATIENCE, MOST_LEADS, has_run_dry
from thresher.models.outcomes import Outcome, State
from thresher.models.relevance.threshold import RELEVANT
from thresher.storage import facts
from thresher.storage.bulk import among
from thresher.storage.conditions import IS_SHOWN, is_in
from thresher.storage.crawling import rounds
from thresher.storage.facts import Fact
from thresher.storage.schema import fetches, hosts, pages, urls

_RELEVANT = select(pages.c.number).where(IS_SHOWN, pages.c.relevance >= RELEVANT)
# An outage says nothing of the topic. Nor does a response that no round has read yet, whose outcome is null.
_ANSWERS = (
    select(_RELEVANT.where(pages.c.url_id == fetches.c.url_id).exists())
    .select_from(fetches)
    .where(fetches.c.was_requested, ~fetches.c.is_repeat)
    .where(fetches.c.outcome.not_in([outcome for outcome in Outcome if outcome.is_transient]))
    .order_by(fetches.c.round.desc(), fetches.c.url_id.desc())
    .limit(LONGEST_PATIENCE)
)


def finds(connection: Connection, *, after_round: int) -> list[bool]:
    """Whether each of the latest new URLs gave a relevant page, by today's scores and newest first."""
    return list(connection.scalars(_ANSWERS.where(fetches.c.round > after_round)))


def looks_dry(connection: Connection) -> bool:
    """Whether the rounds since the search began have stopped finding relevant pages."""
    return has_run_dry(
        finds(connection, after_round=facts.read(connection, Fact.SEARCH_AFTER, 0)),
        requests=int(connection.scalar(select(func.sum(hosts.c.urls))) or 0),
        relevant=len(connection.scalars(_RELEVANT.limit(FOUND_TOPIC)).all()),
    )


def dry_after(connection: Connection) -> int | None:
    """The round after which the topic was declared dry, or None while the search goes on."""
    number: int | None = facts.read(connection, Fact.DRY_AFTER, None)
    return number


def declare(connection: Connection) -> int:
    """End the search, and return the last round. Later finds do not undo it, or each new post would cost a search."""
    facts.write(connection, Fact.DRY_AFTER, last := rounds.last_round(connection))
    return last


def resume(connection: Connection) -> None:
    """Let the search go on, for as long as its record allows."""
    facts.write_bytes(connection, Fact.DRY_AFTER, None)


def start_afresh(connection: Connection) -> None:
    """Begin a search that earlier requests do not count against."""
    facts.write(connection, Fact.SEARCH_AFTER, rounds.last_round(connection))
    resume(connection)


def leads(connection: Connection) -> list[int]:
    """The ids of the leads, some of which may have been followed."""
    return list(facts.read(connection, Fact.LEADS, []))


def add_leads(connection: Connection, new: Collection[tuple[int, float]]) -> None:
    """Keep the best of some ids with their priorities, and of the earlier leads that are yet to be followed."""
    is_pending = urls.c.state.not_in([State.DONE, State.SKIPPED])
    earlier = select(urls.c.id, urls.c.priority).where(among(connection, urls.c.id, leads(connection)), is_pending)
    priorities = dict([*connection.execute(earlier), *new])
    facts.write(connection, Fact.LEADS, sorted(priorities, key=priorities.__getitem__, reverse=True)[:MOST_LEADS])


def waiting_leads(connection: Connection) -> dict[str, list[tuple[int, float]]]:
    """The ids and priorities of each host's leads, best first."""
    query = select(urls.c.host, urls.c.id, urls.c.priority).where(among(connection, urls.c.id, leads(connection)))
    by_host = defaultdict(list)
    for host, url_id, priority in connection.execute(
        query.where(is_in(State.WAITING)).order_by(urls.c.priority.desc())
    ):
        by_host[host].append((url_id, priority))
    return dict(by_host)
