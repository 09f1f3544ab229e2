"""Random histories of one page, with what a crawl of it must then export."""

from dataclasses import dataclass, field

from tests.support.prose import prose
from tests.support.web import page, redirect, reply

FAULTS = {
    "empty": reply(""),
    "challenge": reply(
        page("Just a moment...", "Please prove that you are human.", head='<meta name="robots" content="noindex">')
    ),
    "consent": reply(page("Vorab", "Wir verwenden Cookies. Bitte stimmen Sie zu: alle akzeptieren.")),
    "refused": reply("", "403 Forbidden"),
    "gone": reply("", "404 Not Found"),
}


@dataclass
class History:
    """A page that is served at each of `paths`, apart from those that have moved."""

    name: str
    paths: list = field(default_factory=list)
    moved: dict = field(default_factory=dict)
    skipped: set = field(default_factory=set)
    served: dict = field(default_factory=dict)  # The number of the last text that each path gave.
    seen_moved: set = field(default_factory=set)  # The paths whose last answer was a redirect.
    texts: list = field(default_factory=list)
    events: list = field(default_factory=list)
    fault: str | None = None
    names_canonical: bool = False
    has_dead_end: bool = False  # A crawl could not follow one of its moves, and may rightly keep the old text as gone.

    def start(self, rng):
        self.names_canonical = rng.random() < 0.5
        self._add_path(rng)
        self.texts.append(prose("birds", self.name))
        return self

    def change(self, rng):
        """Let one thing happen."""
        event = rng.choice(
            ["edit", "edit", "rewrite", "copy", "copy", "move", "move back", "fault", "mend", "mend", "scope"]
        )
        path = rng.choice(self.paths)
        if event == "edit":
            self.texts.append(f"{self.texts[-1]} Note {len(self.texts)}.")
        elif event == "rewrite":
            self.texts.append(prose("birds", f"{self.name} {len(self.texts)}"))
        elif event == "copy":
            self._add_path(rng)
        elif event == "move" and path not in self.moved:
            self.moved[path] = self._add_path(rng)
        elif event == "move back" and path in self.moved and self.moved[path] not in self.moved:
            self.moved[self.moved.pop(path)] = path
        elif event == "fault":
            self.fault = rng.choice(list(FAULTS)) if self.served else None
        elif event == "mend":
            self.fault = None
        elif event == "scope":
            self.skipped ^= {path}
        self.events.append((event, path, self.fault))
        self.has_dead_end |= bool(self.skipped & {*self.moved, *self.moved.values()}) or (
            event == "move" and bool(self.fault)
        )

    def answer(self, path):
        if path in self.moved:
            self.seen_moved.add(path)
            return redirect(self.moved[path], "301 Moved")
        self.seen_moved.discard(path)
        if self.fault:  # A crawl cannot know that an address which has never worked belongs to this page.
            return FAULTS[self.fault if path in self.served else "refused"]
        self.served[path] = len(self.texts) - 1
        canonical = next(path for path in self.paths if path not in self.moved)
        head = f'<link rel="canonical" href="{canonical}">' * self.names_canonical
        return reply(page(f"Story {self.name}", self.texts[-1], head=head))

    @property
    def in_scope(self):
        """The paths that have given text and are not skipped."""
        return [path for path in self.served if path not in self.skipped]

    @property
    def is_live(self):
        return self.fault != "gone" and any(path not in self.moved for path in self.in_scope)

    @property
    def came_back_unseen(self):
        """Whether it is live only at paths that have said that they moved for good, which no crawl asks again."""
        return self.is_live and set(self.in_scope) - self.moved.keys() <= self.seen_moved

    @property
    def newest_text(self):
        return self.texts[max(self.served[path] for path in self.in_scope)]

    def _add_path(self, rng):
        self.paths.append(f"/{self.name}/{'x' * rng.randrange(4)}{len(self.paths)}.html")
        return self.paths[-1]
