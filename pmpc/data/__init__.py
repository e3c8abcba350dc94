"""The PMPC data set: finding it, reading it and drawing its candidates."""
