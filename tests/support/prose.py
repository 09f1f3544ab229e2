"""Seeded text on a few subjects, and small webs made of it."""

import random

from tests.support.web import page

SUBJECTS = {
    "birds": (
        "bird feather nest wing plumage sparrow eagle owl beak migration egg flock songbird heron falcon "
        "chick finch warbler perch roost swallow robin gull pigeon hatch flight breeding species raptor duck "
    ),
    "money": (
        "bank loan interest market stock investor credit inflation currency debt mortgage profit dividend "
        "bond tax budget price trade fund capital revenue finance economy share broker asset payment lender "
        "equity wage "
    ),
    "engines": (
        "engine piston cylinder fuel valve gearbox clutch exhaust turbine torque diesel brake axle throttle "
        "motor radiator ignition chassis bearing crankshaft mechanic tyre steering garage oil spark vehicle "
        "truck pump gasket "
    ),
}
_COMMON = (
    "place group small large known found early region common study people often world water north number "
    "form order part "
).split()
_GLUE = "the of and in with a for on".split()
BIRDS = "birds, nests, plumage"


def prose(subject, seed, words=120):
    rng = random.Random(f"{subject} {seed}")
    own = SUBJECTS[subject].split()
    sentences = (
        " ".join(rng.choice(rng.choice([own, own, _COMMON, _GLUE])) for _ in range(12)) for _ in range(words // 12)
    )
    return " ".join(f"{sentence.capitalize()}." for sentence in sentences)


def title_of(subject, number):
    return " ".join(random.Random(f"title {subject} {number}").sample(SUBJECTS[subject].split(), 2))


def mixed_web(sites, pages_each=12, words=120):
    """A section on each subject, spread over the sites. Returns the seed, and the URLs of each subject's pages."""
    urls = {
        subject: [f"{sites[n % len(sites)].origin}/{subject[::-1]}/{n}" for n in range(pages_each)]
        for subject in SUBJECTS
    }
    for subject, addresses in urls.items():
        for number in range(pages_each):
            rng = random.Random(f"links {subject} {number}")
            targets = [(subject, (number + 1) % pages_each), *((subject, rng.randrange(pages_each)) for _ in range(2))]
            targets += [(other, rng.randrange(pages_each)) for other in SUBJECTS if other != subject]
            links = [(urls[name][n], title_of(name, n)) for name, n in targets]
            path = "/" + addresses[number].split("/", 3)[3]
            sites[number % len(sites)].routes[path] = page(
                title_of(subject, number), prose(subject, number, words), links
            )
    sites[0].routes["/"] = page(
        "Portal", "Welcome to the portal.", [(urls[name][0], title_of(name, 0)) for name in reversed(SUBJECTS)]
    )
    return f"{sites[0].origin}/", urls
