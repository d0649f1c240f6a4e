"""Pictures and texts as vectors of one space, for `LOOKS LIKE` and scene concepts."""
