"""What to try when a crawl is not going well."""

from thresher.models.settings import Settings
from thresher.models.text.counting import counted
from thresher.storage.views.overview import Status

# Breadth-first search does about this well from a good seed.
_POOR_HARVEST, _ENOUGH_TO_JUDGE = 0.15, 30


def advice(settings: Settings, status: Status, name: str) -> list[str]:
    """Lines for the end of a run, for `status` and for the report. `name` is the folder as it would be typed."""
    lines = []
    if status.failed_rounds:
        numbers = ", ".join(str(number) for number, _ in status.failed_rounds)
        how = " --scorer MODULE:FUNCTION`" if settings.has_own_scorer else "` or choose Retry in the UI"
        lines.append(f"Failed rounds: {numbers}. Mend the cause, then run `thresher rerun {name}{how}.")
    if status.outdated:
        how = " --scorer MODULE:FUNCTION`" if settings.has_own_scorer else "`, or wait for the nightly run"
        lines.append(
            f"An earlier Thresher read {counted(status.outdated, 'stored page')}. "
            f"For today's reading, with no request, run `thresher reread {name}{how}."
        )
    if settings.watches_sites or not status.pages:
        return lines
    if not status.relevant:
        lines.append("Nothing on topic has been found.")
    elif status.urls >= _ENOUGH_TO_JUDGE and status.harvest < _POOR_HARVEST:
        lines.append("The harvest is poor: the crawl is far from the topic, or has used up what is near its seeds.")
    else:
        return lines
    lines.append(
        "Try a --seed closer to the topic, an --example page, "
        "or a --topic in the words and language that such pages use."
    )
    if settings.stays_on_seed_sites or settings.include:
        lines.append("The scope may also be too narrow: see --scope and --include.")
    return lines
