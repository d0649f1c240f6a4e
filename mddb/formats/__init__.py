"""Exchange formats, to and from documents."""
