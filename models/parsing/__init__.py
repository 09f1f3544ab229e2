"""From the bytes of a response to a document with text and links."""
