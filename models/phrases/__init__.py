"""The phrases that spread across sites."""
