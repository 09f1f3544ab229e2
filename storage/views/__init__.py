"""Read-only queries behind the commands, the report and the Prefect UI. They import nothing that is slow to load."""
