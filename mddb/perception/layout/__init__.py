"""Page layout after WISDOM++: from a text layer or a scan to labelled blocks in reading order."""
