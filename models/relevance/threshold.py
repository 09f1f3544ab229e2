"""The one threshold. Scores are calibrated to it, so users never choose their own."""

RELEVANT = 0.5
