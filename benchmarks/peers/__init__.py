"""What the peers do. These modules run in the peers' environment, and never import mddb."""
