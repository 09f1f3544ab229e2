"""The version of the reader: all the code that turns a response into a stored page."""

# Raise this when stored pages would gain from being read again. Those of release 0.1.0 have 0.
READER = 1
