"""Every setting, declared once. Flags, crawl.toml, variables, the Prefect form and the reference come from here."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator as Check
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    SecretStr,
    ValidationError,
    create_model,
    model_validator,
)
from pydantic import BeforeValidator as Prepare

from thresher.models import setting_values as values
from thresher.models.errors import ThresherError

ENV_PREFIX = "THRESHER_"
StrategyName = Literal["thresher", "improved-shark", "content-link", "shark", "best-first", "breadth-first"]
_Item = TypeVar("_Item")
Several = Annotated[list[_Item], Prepare(values.as_list), Check(lambda items: list(dict.fromkeys(items)))]
Words = Annotated[str, Check(values.words)]
Url = Annotated[str, Check(values.web_address)]
# Text comes first, since a form's field for numbers would take "20m" for 20.
Duration = Annotated[float, Field(gt=0), Prepare(values.duration, json_schema_input_type=str | float)]
Pattern = Annotated[str, Check(values.url_pattern)]


def _flag(name: str, value: str) -> dict[str, Any]:
    return {"flag": name, "value": value}


class _Group(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


class Definition(_Group):
    """What defines the crawl. Values given as flags are saved to crawl.toml."""

    topic: Words | None = Field(
        default=None,
        description="What to collect, as words or a sentence. Without a topic or examples, the crawl watches sites.",
        json_schema_extra=_flag("--topic", "TEXT"),
    )
    seeds: Several[Url] = Field(
        default=[],
        description="Where to start. A literal IP address or localhost also opens that host and port.",
        json_schema_extra=_flag("--seed", "URL"),
    )
    listed_seeds: Several[Url] = Field(
        default=[],
        description="Seeds from a file: text, CSV, OPML or a browser's bookmarks. They open no private address.",
        json_schema_extra=_flag("--seeds", "FILE"),
    )
    examples: Several[Annotated[str, Check(values.example)]] = Field(
        default=[],
        description="Pages that are on topic. A file is copied into the crawl's folder.",
        json_schema_extra=_flag("--example", "URL|FILE"),
    )
    exclude: Several[Words] = Field(
        default=[], description="What the topic is not.", json_schema_extra=_flag("--exclude", "TEXT")
    )
    scope: Literal["web", "seed-sites"] | None = Field(
        default=None,
        description="Where the crawl may go: web with a topic, and seed-sites without one, unless set.",
        json_schema_extra=_flag("--scope", "web|seed-sites"),
    )
    include: Several[Pattern] = Field(
        default=[],
        description="Fetch only URLs that contain one of these; * stands for anything. Seeds are exempt.",
        json_schema_extra=_flag("--include", "PATTERN"),
    )
    skip: Several[Pattern] = Field(
        default=[],
        description="Never fetch URLs that contain one of these; * stands for anything.",
        json_schema_extra=_flag("--skip", "PATTERN"),
    )
    max_per_site: int | None = Field(
        default=None,
        ge=1,
        description="The most URLs to fetch from one site, over all runs.",
        json_schema_extra=_flag("--max-per-site", "N"),
    )
    languages: Several[Annotated[str, Check(values.language)]] = Field(
        default=[],
        description="Keep only pages in these languages, such as en or zh, and steer toward them.",
        json_schema_extra=_flag("--language", "CODE"),
    )
    strategy: StrategyName = Field(
        default="thresher",
        description="How links are ranked: thresher, improved-shark, content-link, shark, best-first or breadth-first.",
        json_schema_extra=_flag("--strategy", "NAME"),
    )
    contact: Annotated[str, Check(values.contact)] | None = Field(
        default=None,
        description="How a site's owner can reach you. It goes into the User-Agent.",
        json_schema_extra=_flag("--contact", "EMAIL|URL"),
    )

    _has_own_scorer: bool = PrivateAttr(default=False)  # Not a setting, so that no file or variable can give it.

    @property
    def has_own_scorer(self) -> bool:
        """Whether a function of the user's gives the scores."""
        return self._has_own_scorer

    def with_own_scorer(self) -> Self:
        """The same settings, for such a crawl."""
        copy = self.model_copy()
        copy._has_own_scorer = True  # noqa: SLF001
        return copy

    @property
    def watches_sites(self) -> bool:
        """Whether there is neither a topic nor a scorer, so that every page is relevant."""
        return not self.topic and not self.examples and not self.has_own_scorer

    @property
    def example_urls(self) -> list[str]:
        """The examples that are fetched."""
        return [example for example in self.examples if "://" in example]

    @property
    def example_files(self) -> list[str]:
        """The examples that are files, as paths from the crawl's folder."""
        return [example for example in self.examples if "://" not in example]

    @property
    def ranking(self) -> str:
        """The strategy in use. With no topic to aim at, all but breadth-first give way to newest-first."""
        return "watch" if self.watches_sites and self.strategy != "breadth-first" else self.strategy

    @property
    def stays_on_seed_sites(self) -> bool:
        """The scope, with its default applied."""
        return self.scope == "seed-sites" or (self.scope is None and self.watches_sites)


class Limits(_Group):
    """What limits a run or relaxes a safeguard. Values given as flags hold for that run only."""

    max_pages: int = Field(
        default=1_000,
        ge=0,
        le=10**12,
        description="Requests in one run, robots.txt aside. Never exceeded. "
        "Unless it is set, a run also stops when its topic has run dry.",
        json_schema_extra=_flag("--max-pages", "N"),
    )
    max_time: Duration | None = Field(
        default=None,
        description="How long one run may fetch: seconds, or a duration such as 90s, 20m or 1h30m.",
        json_schema_extra=_flag("--max-time", "DURATION"),
    )
    delay: float = Field(
        default=1.0,
        ge=0,
        le=3_600,
        description="Seconds between requests to one host. Hosts on one IP address share eight requests in that time.",
        json_schema_extra=_flag("--delay", "SECONDS"),
    )
    allow_network: Several[Annotated[str, Check(values.network)]] = Field(
        default=[],
        description="Private address ranges that may be fetched.",
        json_schema_extra=_flag("--allow-network", "CIDR"),
    )


class Operation(_Group):
    """How and where the crawl runs."""

    id: str = Field(
        default="",
        pattern=r"^[a-z0-9]{0,32}$",
        description="Made when the crawl is created. It tells crawls apart in PostgreSQL, S3 and Prefect.",
    )
    # Only Prefect's parser can say what these mean, so flows/schedules.py checks them.
    crawl_schedule: str = Field(default="0 */6 * * *", description="When to crawl, as five cron fields, or off.")
    nightly_schedule: str = Field(default="0 3 * * *", description="When to run the nightly flow, or off.")
    timezone: Annotated[str, Check(values.timezone)] | None = Field(
        default=None, description="The schedules' time zone, such as Europe/Paris. The machine's own, unless set."
    )
    timeout: float = Field(default=30.0, gt=0, le=600, description="Seconds for one whole response.")
    max_body_mb: float = Field(
        default=10.0,
        gt=0,
        le=200,
        description="The largest body, both as sent and inflated. Sitemaps may have 50.",
    )
    max_disk_gb: float | None = Field(default=None, gt=0, description="Stop when the crawl's folder reaches this size.")
    concurrency: int = Field(default=256, ge=1, le=1_024, description="The most hosts fetched from at one time.")
    processes: int | None = Field(
        default=None, ge=1, le=256, description="Processes that parse pages. One for each core, up to 8, unless set."
    )
    candidate_days: float = Field(
        default=30.0,
        ge=0,
        description="Days after which a candidate phrase that no crawl has seen again is cleaned out.",
    )
    archive_to: Annotated[str, Check(values.s3_url)] | None = Field(
        default=None,
        description="Where to archive pages, as s3://BUCKET/PREFIX. Endpoint and keys as boto3 finds them.",
    )
    database_url: Annotated[SecretStr, Check(values.database_url)] | None = Field(
        default=None,
        description="A PostgreSQL server, as postgresql://USER@HOST/DATABASE, in place of SQLite. "
        "A password goes in the variable or in PGPASSWORD.",
    )
    dask_scheduler: str | None = Field(
        default=None,
        pattern=r"^(tcp|tls)://",
        description="Fetch and parse on this Dask cluster, as tcp://HOST:PORT. Needs archive_to.",
    )
    proxy: Annotated[SecretStr, Check(values.proxy_url)] | None = Field(
        default=None, description="An HTTP proxy, as http://HOST:PORT. One with a password goes in the variable."
    )
    headers: Annotated[dict[str, dict[str, SecretStr]], Prepare(values.headers)] = Field(
        default={},
        description='Extra headers for single origins, as JSON: {"https://example.org": {"Cookie": "a=b"}}. '
        "Read from the variable only.",
    )


class Settings(Operation, Limits, Definition):
    """All the settings of a crawl."""

    @property
    def stops_when_dry(self) -> bool:
        """Whether there is a topic to use up, and no budget of the user's to spend regardless."""
        return not self.watches_sites and "max_pages" not in self.model_fields_set

    @property
    def most_bytes(self) -> int:
        """The limit on a body."""
        return int(self.max_body_mb * 2**20)

    @model_validator(mode="after")
    def _workers_can_store(self) -> "Settings":
        if self.dask_scheduler and not self.archive_to:
            raise ValueError("dask_scheduler needs archive_to, because workers share no disk and store pages in S3")
        return self


if TYPE_CHECKING:
    RunLimits = Limits
else:
    # Every field may be left empty, so that a form never overrides crawl.toml with a mere default.
    RunLimits = create_model(
        "RunLimits",
        __base__=_Group,
        __doc__="Limits for this run only. Empty ones come from crawl.toml.",
        **{
            name: (field.rebuild_annotation() | None, Field(default=None, description=field.description))
            for name, field in Limits.model_fields.items()
        },
    )

_Model = TypeVar("_Model", bound=BaseModel)


def validate(model: type[_Model], given: Mapping[str, Any], source: str) -> _Model:
    """Build a group of settings, or say in one message all that is wrong with them."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            name = str(problem["loc"][0]) if problem["loc"] else "settings"
            if problem["type"] == "extra_forbidden":
                similar = get_close_matches(name.lower(), list(Settings.model_fields), n=1)
                problems.append(
                    f"there is no setting {name!r}" + (f" (did you mean {similar[0]!r}?)" if similar else "")
                )
            else:
                problems.append(f"{name}: {re.sub('^Value error, ', '', problem['msg'])}")
        raise ThresherError(f"{source}: {'; '.join(problems)}") from None


def from_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The settings among environment variables. Misspelt ones are kept, so that validation names them."""
    return {
        name.removeprefix(ENV_PREFIX).lower(): value
        for name, value in environment.items()
        if name.startswith(ENV_PREFIX) and value
    }
