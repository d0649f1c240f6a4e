"""The command line and the interactive shell: clients of the public API."""
