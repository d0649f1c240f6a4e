"""Shots, their keyframes and scenes, found from small sketches of the frames."""
