"""Web pages and XML files, each one document with the media that it embeds."""
