from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import text

from thresher.models.errors import BusyError, ThresherError
from thresher.models.links.frontier import KnownUrl
from thresher.models.outcomes import Outcome, State
from thresher.models.web.revisits import Settled
from thresher.storage import facts
from thresher.storage.crawl import open_crawl
from thresher.storage.crawling import frontier, hosts, queue
from thresher.storage.schema import metadata

many_examples = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)


def test_the_migrations_give_the_schema(opened):
    options = {"include_name": lambda name, *_: not str(name).startswith(("search", "urls_waiting"))}
    with opened.database.reading() as connection:
        differences = compare_metadata(MigrationContext.configure(connection, opts=options), metadata)
    assert [change for change in differences if "urls_waiting" not in str(change)] == []


def test_a_newer_format_is_refused_clearly(opened):
    with opened.database.writing() as connection:
        connection.execute(text("update alembic_version set version_num = '9999'"))
    with pytest.raises(ThresherError, match="newer Thresher"), open_crawl(opened.folder):
        pass


def test_crawls_share_a_server_but_no_rows_or_locks(opened, new_crawl):
    with opened.database.writing() as connection:
        frontier.add(connection, [KnownUrl(1, "http://a.test/" + "x" * 2_000, "nul\0 and \ud800", b"")])
        assert frontier.known(connection, [1])[0].anchor == "nul and ?"
    with opened.database.lock("crawl"), new_crawl("other") as other, open_crawl(opened.folder) as same:
        with other.database.lock("crawl", seconds=0), other.database.reading() as connection:
            assert frontier.known(connection, [1]) == []
        with pytest.raises(BusyError), same.database.lock("crawl", seconds=0):
            pass


def test_writers_that_read_first_lose_no_update(opened):
    def count(_):
        with open_crawl(opened.folder) as own, own.database.writing() as connection:
            facts.write(connection, facts.Fact.SWEEP, facts.read(connection, facts.Fact.SWEEP, 0) + 1)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count, range(20)))
    with opened.database.reading() as connection:
        assert facts.read(connection, facts.Fact.SWEEP, 0) == 20


@many_examples
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["add", "rank", "prune", "lease", "claim", "return", "settle"]),
            st.integers(1, 4),
            st.floats(0, 1),
        ),
        max_size=25,
    )
)
def test_the_frontier_keeps_each_url_in_one_lawful_state(opened, steps):
    model = {}
    with opened.database.writing() as connection:
        connection.execute(text("delete from urls"))
        connection.execute(text("delete from hosts"))
        for action, url, priority in steps:
            state, before = model.get(url, (None, None))
            row = KnownUrl(url, f"http://h{url % 2}.test/{url}", "", b"", priority=priority)
            if action == "add":
                frontier.add(connection, [row])
                model.setdefault(url, (State.WAITING, priority))
            elif action in {"rank", "prune"}:
                row = row._replace(state=State.WAITING if action == "rank" else State.PRUNED)
                frontier.rerank(connection, [row])
                model |= {url: (row.state, priority)} if state in {State.WAITING, State.PRUNED} else {}
            elif action == "lease" and state == State.WAITING:
                frontier.move(connection, [url], State.QUEUED)
                model[url] = State.QUEUED, before
            elif action == "claim" and state == State.QUEUED:
                frontier.move(connection, [url], State.SELECTED, round=1)
                model[url] = State.SELECTED, before
            elif action == "return":
                queue.give_back(connection, [url])
                model |= {url: (State.WAITING, before)} if state == State.QUEUED else {}
            elif action == "settle" and state == State.SELECTED:
                frontier.settle(
                    connection,
                    [Settled(id=url, state=State.DONE, outcome=Outcome.PAGE, detail="", kind=0, priority=before)],
                )
                model[url] = State.DONE, before
        assert {row.id: (row.state, row.priority) for row in frontier.known(connection, range(5))} == model
        waiting = sorted(
            (priority, f"h{url % 2}.test") for url, (state, priority) in model.items() if state == State.WAITING
        )
        assert {ready.host.name: ready.best for ready in hosts.ready(connection, by=1, most=9, site_cap=None)} == {
            host: best for best, host in waiting
        }
