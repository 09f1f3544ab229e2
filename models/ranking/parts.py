"""The parts that each strategy's score is made of, as `thresher explain` names them."""

# The signals that the link models are fitted on. The last part also takes what the models expect of any link.
SIGNALS = {
    part: tuple(names.split())
    for part, names in {
        "anchor and URL": "wording facet lead best_anchor anchor_terms anchor_precision name_terms name_precision url_terms anchor_rarity item_match telling_terms telling_wording",
        "learned words": "learned_wording learned_anchor_terms learned_url_terms similar_links",
        "context": "context best_context context_terms neighbours",
        "parents": "parents_mean parents_best parents_closeness closest_parent parent_gap relevant_inlinks irrelevant_inlinks early in_text navigation crowding repetition",
        "listings": "from_listing is_entry listed_terms listed_wording listed_topicality continues fresh more_pages promise listing_tried listing_promise feed_read",
        "siblings": "block_yield best_block_yield block_tried block_listings",
        "hubs": "hub_yield hub_tried authority",
        "cluster": "cluster_yield log_cluster_yield cluster_closeness host_yield host_closeness layout_yield template_yield",
        "kind of link": "is_feed is_overview is_sitemap is_index is_further_page page_depth in_taxonomy is_directory is_archive is_dated name_length anchor_length template_listings",
        "exploration": "new_folder new_section new_template new_host host_share template_new_links template_promise block_promise host_promise host_listings host_speaks host_known shallowness near_seed",
        "tunnel": "distance",
        "crawl so far": "crawl_size found recent_yield mean_yield confidence best_found",
    }.items()
}
ESTIMATED = tuple(SIGNALS)

PARTS = {
    "thresher": (*ESTIMATED, "learned correction", "pages it opens up"),
    "improved-shark": ("shark potential", "cluster"),
    "content-link": ("content", "link value", "tunnel"),
    "shark": ("shark potential",),
    "best-first": ("best parent",),
    "breadth-first": ("steps from a seed",),
    "watch": ("feed", "date", "steps from a seed"),
}
