"""Drawn objects with known colours and textures. None comes from the training generator."""

import cv2
import numpy as np

NAVY, RED, WHITE, BLACK = (25, 40, 130), (200, 25, 35), (245, 245, 245), (20, 20, 20)


def lawn(width=480, height=360):
    grain = np.random.default_rng(0).normal(0, 6, (height, width, 1))
    return (np.array([70, 130, 55]) + grain).astype(np.uint8)


def put(picture, thing, left, top, oval=False):
    """Paste a thing, or the oval within it, and return its box."""
    height, width = thing.shape[:2]
    mask = ellipse(width, height) if oval else np.ones((height, width), bool)
    picture[top : top + height, left : left + width][mask] = thing[mask]
    rows, columns = picture.shape[:2]
    return left / columns, top / rows, (left + width) / columns, (top + height) / rows


def ellipse(width, height):
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    return x * x + y * y <= 1


def flag(width):
    """Thirteen red and white stripes, with a blue canton."""
    height = width * 10 // 19
    rows = np.where((np.arange(height) * 13 // height % 2)[:, None], WHITE, RED)
    picture = np.repeat(rows[:, None], width, 1).astype(np.uint8)
    picture[: height * 7 // 13, : width * 2 // 5] = NAVY
    return picture


def hide(width):
    """Black and white stripes that fan out and waver."""
    y, x = np.mgrid[: width * 2 // 3, :width] / width
    phase = np.arctan2(x - 0.5, y + 0.7) * 62 + np.sin(y * 14 + x * 5)
    return np.where((np.sin(phase) > 0)[..., None], WHITE, BLACK).astype(np.uint8)


def dots(width):
    picture = np.full((width * 3 // 4, width, 3), WHITE, np.uint8)
    for row in range(7):
        for column in range(9):
            centre = round((column + row % 2 / 2) * width / 8), round(row * width / 8)
            cv2.circle(picture, centre, round(width / 32), RED, -1, cv2.LINE_AA)
    return picture


def fence(width):
    picture = np.full((width, width, 3), (120, 160, 220), np.uint8)
    for at in range(-width, 2 * width, width // 7):
        for way in -1, 1:
            ends = (at, 0), (at + way * width, width)
            cv2.line(picture, *ends, BLACK, max(1, width // 100), cv2.LINE_AA)
    return picture


def wall(width):
    """Cream paint, lit from one side."""
    grain = np.random.default_rng(1).normal(0, 2, (width, width, 1))
    return (np.linspace(0.85, 1, width)[:, None] * [225, 215, 195] + grain).astype(np.uint8)
