"""An embedded multimedia document database."""
