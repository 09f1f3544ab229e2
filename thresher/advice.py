"""What to try when a crawl is not going well."""

from collections.abc import Mapping

from thresher.models.settings import Settings
from thresher.models.text.counting import counted
from thresher.storage.views.overview import LanguageLine, Status

# Breadth-first search does about this well from a good seed.
_POOR_HARVEST, _ENOUGH_TO_JUDGE = 0.15, 30
# A language with this share of the pages is more than stray links would bring.
_MANY_PAGES = 0.2
# Names and loan words alone make about this share of another language's pages relevant.
_FEW_RELEVANT = 0.1
_CLOSER = (
    "Try a --seed closer to the topic, an --example page, or a --topic in the words and language that such pages use."
)


def advice(settings: Settings, status: Status, languages: Mapping[str, LanguageLine], name: str) -> list[str]:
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
    if settings.topic and not settings.has_own_scorer:
        lines += _on_languages(settings.topic, settings.languages, languages)
    if settings.watches_sites or not status.pages:
        return lines
    if status.has_run_dry and status.waiting:
        lines.append(
            "The topic has run dry: the last requests found next to nothing. "
            "Later runs revisit pages, and follow the links that are new there."
        )
        lines.append(
            "To search further, add a --seed, widen the --topic, mark pages, or give a budget: "
            f"`thresher crawl {name} --max-pages N`."
        )
    elif not status.relevant:
        lines += ["Nothing on topic has been found.", _CLOSER]
    elif status.urls >= _ENOUGH_TO_JUDGE and status.harvest < _POOR_HARVEST:
        lines += [
            "The harvest is poor: the crawl is far from the topic, or has used up what is near its seeds.",
            _CLOSER,
        ]
    else:
        return lines
    if settings.stays_on_seed_sites or settings.include:
        lines.append("The scope may also be too narrow: see --scope and --include.")
    return lines


def _on_languages(topic: str, wanted: list[str], found: Mapping[str, LanguageLine]) -> list[str]:
    """Pages match a topic only in its own language, so name those that are wanted or common, and that it lacks."""
    many = max(_ENOUGH_TO_JUDGE, _MANY_PAGES * sum(line.pages for line in found.values()))
    codes = wanted or [code for code, line in found.items() if line.pages >= many]
    counts = {code: found.get(code, LanguageLine(0, 0)) for code in codes}
    if not (poor := {code: line for code, line in counts.items() if line.relevant <= _FEW_RELEVANT * line.pages}):
        return []
    from thresher.models.text.language_names import name_of
    from thresher.models.text.topic_language import has_words_in

    return [
        f"The topic does not seem to be in {name_of(code)}, "
        + (
            f"and only {line.relevant:,} of the {counted(line.pages, 'page')} in it matched. "
            if line.pages
            else "which --language asks for. "
        )
        + f"Add words in {name_of(code)} to --topic, after a comma."
        for code, line in poor.items()
        if not has_words_in(topic, code)
    ]
