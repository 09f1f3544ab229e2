"""From the evidence about links to their priorities."""
