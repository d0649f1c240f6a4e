"""Video, sound and photo files, decoded as a player or a viewer shows them."""
