"""The weights of the default strategy's signals.

They were found by random search on the harvest and recall of whole crawls of the tuning tasks. A
weight belongs to a kind of signal; none knows a topic, a host or a path.
"""

# For each part of the score: each signal's weight while the crawl is harvesting, and while it is lost.
WEIGHTS = {
    "anchor and URL": {
        "wording": (0.8, 4.0),
        "strong_wording": (3.1, -0.3),
        "facet": (3.1, 2.1),
        "best_anchor": (3.0, 3.3),
        "anchor_terms": (0.7, -3.4),
        "url_terms": (8.4, 6.7),
        "anchor_rarity": (4.4, -0.1),
    },
    "learned words": {
        "learned_wording": (3.5, 1.2),
        "similar_links": (5.3, 3.0),
        "learned_anchor_terms": (-0.5, 2.0),
        "learned_url_terms": (3.5, 2.2),
    },
    "context": {
        "context": (5.5, 4.5),
        "neighbours": (1.0, 5.1),
    },
    "parents": {
        "parents_mean": (-1.9, 0.7),
        "parents_best": (-1.3, -1.0),
        "parents_closeness": (4.4, 3.9),
        "closest_parent": (3.0, 3.1),
        "relevant_inlinks": (1.9, 1.6),
        "irrelevant_inlinks": (-1.7, -1.0),
        "early": (1.7, 0.7),
        "navigation": (0.2, 0.5),
        "crowding": (-0.9, -0.5),
    },
    "siblings": {
        "block_yield": (3.6, 2.4),
        "best_block_yield": (3.4, 1.7),
    },
    "hubs": {
        "hub_yield": (1.2, 1.8),
        "authority": (0.3, 0.0),
    },
    "cluster": {
        "cluster_yield": (1.0, 0.0),
        "log_cluster_yield": (-0.5, -0.1),
        "layout_yield": (1.6, 0.5),
    },
    "exploration": {
        "new_folder": (1.6, 1.2),
        "new_host": (2.3, 0.4),
        "is_index": (0.7, 0.6),
        "shallowness": (-0.5, 2.6),
        "near_seed": (0.3, 1.7),
    },
    "tunnel": {
        "distance": (-0.9, 1.2),
    },
}
# From the weighted sum to the log-odds that the page is relevant: a logistic fit over fetched links.
SCALE, OFFSET = 0.25, -3.5
# Log-odds for each unit of residual that the learner expects. Four is the logistic curve's own slope at one half.
LEARNED = 4.0
# Log-odds lost, while the crawl is lost, for each e-fold of better links in the same folder.
SPREAD = 0.05
