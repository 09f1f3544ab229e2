"""The parts that each strategy's score is made of, as `thresher explain` names them."""

# The signals that the link models are fitted on. The last part also takes what the models expect of any link.
SIGNALS = {
    "anchor and URL": (
        "words.cosine",
        "words.facet",
        "words.telling_cosine",
        "words.telling_terms",
        "words.item_match",
        "words.name_terms",
        "words.name_precision",
        "words.url_terms",
        "words.anchor_rarity",
        "best_anchor",
    ),
    "learned words": ("words.learned_anchor_terms", "words.learned_url_terms", "words.similar_links"),
    "context": ("context", "evidence.best_context"),
    "parents": ("parents_mean", "parent_gap", "relevant_inlinks", "irrelevant_inlinks", "crowding"),
    "listings": (
        "evidence.is_entry",
        "evidence.listed_terms",
        "evidence.listed_cosine",
        "evidence.continues",
        "evidence.more_pages",
        "evidence.fresh",
        "groups.listing_tried",
        "groups.listing_promise",
        "groups.feed_read",
    ),
    "siblings": ("groups.block_yield", "groups.best_block_yield", "groups.block_tried", "groups.block_listings"),
    "hubs": ("groups.hub_yield", "authority"),
    "cluster": ("groups.cluster_yield", "groups.template_yield", "groups.host_closeness", "groups.host_speaks"),
    "kind of link": (
        "is_feed",
        "is_sitemap",
        "is_overview",
        "form.is_further_page",
        "form.page_depth",
        "form.in_taxonomy",
        "form.is_directory",
        "form.is_dated",
        "form.name_length",
        "anchor_length",
        "groups.template_listings",
    ),
    "novelty": ("groups.new_section", "groups.new_template", "groups.host_listings", "groups.host_known"),
    "tunnel": ("distance",),
    "crawl so far": ("found", "best_found", "confidence", "learner.mean_relevance"),
}
ESTIMATED = tuple(SIGNALS)

PARTS = {
    "thresher": (*ESTIMATED, "learned correction", "pages it opens up", "exploration"),
    "improved-shark": ("shark potential", "cluster"),
    "content-link": ("content", "link value", "tunnel"),
    "shark": ("shark potential",),
    "best-first": ("best parent",),
    "breadth-first": ("steps from a seed",),
    "watch": ("feed", "date", "steps from a seed"),
}
