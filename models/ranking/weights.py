"""The weights of the default strategy's signals.

They were found by random search on the harvest and recall of whole crawls of the tuning tasks. A
weight belongs to a kind of signal; none knows a topic, a host or a path.
"""

# For each part of the score: each signal's weight in each phase of a crawl. It is harvesting while
# relevant pages come in, searching before the first ones, and depleted when they have run dry.
WEIGHTS = {
    "anchor and URL": {
        "wording": (-0.2, 4.8, 0.3),
        "strong_wording": (4.1, -0.3, 1.4),
        "facet": (2.4, 2.1, 3.6),
        "best_anchor": (3.2, 3.0, 2.4),
        "anchor_terms": (0.7, -3.5, -0.9),
        "url_terms": (9.6, 7.3, 8.2),
        "anchor_rarity": (4.0, -0.2, 1.0),
    },
    "learned words": {
        "learned_wording": (3.8, 0.0, 3.0),
        "similar_links": (5.3, 2.5, 5.9),
        "learned_anchor_terms": (-1.0, 1.7, 1.9),
        "learned_url_terms": (4.0, 0.5, 3.1),
    },
    "context": {
        "context": (6.9, 4.7, 6.1),
        "neighbours": (1.1, 5.2, 2.9),
    },
    "parents": {
        "parents_mean": (-1.4, 1.2, -1.0),
        "parents_best": (-1.5, -0.9, -2.2),
        "parents_closeness": (3.4, 4.7, 3.9),
        "closest_parent": (2.2, 3.5, 1.8),
        "relevant_inlinks": (2.1, 1.1, 1.7),
        "irrelevant_inlinks": (-2.0, -1.0, -1.4),
        "early": (1.8, 0.8, 1.1),
        "navigation": (0.2, 0.6, 0.6),
        "crowding": (-0.4, 0.2, -0.9),
    },
    "siblings": {
        "block_yield": (2.9, 2.2, 3.5),
        "best_block_yield": (4.9, 0.8, 3.1),
    },
    "hubs": {
        "hub_yield": (1.7, 1.4, 2.6),
        "authority": (0.3, 0.0, 0.0),
    },
    "cluster": {
        "cluster_yield": (0.7, 1.0, 2.3),
        "log_cluster_yield": (-0.4, 0.5, 0.4),
        "layout_yield": (2.0, 0.9, 1.8),
    },
    "exploration": {
        "new_folder": (2.7, 1.4, 2.4),
        "new_host": (3.2, -0.2, 1.8),
        "is_index": (0.8, 0.1, 0.6),
        "shallowness": (-0.7, 2.4, 1.0),
        "near_seed": (-0.1, 1.3, 1.6),
    },
    "tunnel": {
        "distance": (-0.4, 1.6, 0.4),
    },
}
# From the weighted sum to the log-odds that the page is relevant: a logistic fit over fetched links.
SCALE, OFFSET = 0.25, -3.5
# Log-odds for each unit of residual that the learner expects. Four is the logistic curve's own slope at one half.
LEARNED = 4.0
# Log-odds lost, while the crawl is lost, for each e-fold of better links in the same folder.
SPREAD = 0.04
