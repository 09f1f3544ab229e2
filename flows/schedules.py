"""A crawl's schedules, checked by the parser that runs them."""

from prefect._vendor.croniter.croniter import CroniterBadDateError, croniter
from prefect.schedules import Cron, Schedule
from tzlocal import get_localzone_name

from thresher.models.errors import ThresherError
from thresher.storage.crawl import Crawl

# Prefect reads a sixth field as seconds, where most schedulers put them first. To it, "0 0 3 * * *" is every second
# of the first minute of the month's third day.
_FIELDS = 5


def schedules_of(crawl: Crawl, setting: str, *, is_active: bool = True) -> list[Schedule]:
    """The schedule that a setting holds, or none if it is off."""
    expression = getattr(crawl.settings, setting)
    if expression == "off":
        return []
    named = f"{crawl.folder}: {setting}: {expression!r}"
    if len(expression.split()) > _FIELDS:
        raise ThresherError(
            f"{named} has more than five fields. Give minute, hour, day, month and weekday, as in '0 3 * * *'."
        )
    try:
        schedule = Cron(expression, timezone=crawl.settings.timezone or get_localzone_name() or "UTC", active=is_active)
        croniter(expression).get_next()  # type: ignore[no-untyped-call]
    except CroniterBadDateError:
        raise ThresherError(f"{named} names a date that never comes.") from None
    except ValueError:
        raise ThresherError(f"{named} is not a cron expression that Prefect reads, such as '0 3 * * *'.") from None
    return [schedule]
