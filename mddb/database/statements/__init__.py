"""The statements other than `SELECT` and those of learning and mining, and their completion."""
