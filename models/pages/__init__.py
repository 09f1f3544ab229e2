"""The life of a page: its addresses, their versions, and which of them is exported."""
