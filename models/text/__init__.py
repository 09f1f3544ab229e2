"""From text to words, terms, keywords and fingerprints."""
