"""The parts that each strategy's score is made of, as `thresher explain` names them."""

PARTS = {
    "thresher": (
        "anchor and URL",
        "learned words",
        "context",
        "parents",
        "siblings",
        "hubs",
        "cluster",
        "exploration",
        "tunnel",
    ),
    "improved-shark": ("shark potential", "cluster"),
    "content-link": ("content", "link value", "tunnel"),
    "shark": ("shark potential",),
    "best-first": ("best parent",),
    "breadth-first": ("steps from a seed",),
    "watch": ("feed", "date", "steps from a seed"),
}
