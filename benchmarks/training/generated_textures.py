"""Generated pictures of the eleven texture words, and of things that have none of them.

A pattern is a square of levels from about 0 to 1. `sample` photographs one: in any colours,
bent, unevenly lit, blurred, noisy, compressed, at any size and inside an imperfect mask.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mddb.model.facets import TEXTURES

Field = NDArray[Any]
N = 160
Y, X = np.mgrid[:N, :N].astype(np.float32)
KINDS = (*TEXTURES, "none")


def between(rng: Generator, low: float, high: float) -> float:
    """A size, as likely to lie in one octave as in another."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def standard(field: Field) -> Field:
    return np.asarray((field - field.mean()) / (field.std() + 1e-6))


def blur(field: Field, sigma: float) -> Field:
    return cv2.GaussianBlur(field.astype(np.float32), (0, 0), sigma)


def noise(rng: Generator, size: float, stretch: float = 1) -> Field:
    """Smooth noise whose features are about `size` pixels across."""
    cells = rng.standard_normal((int(N / size) + 2, int(N / size / stretch) + 2), np.float32)
    return cv2.resize(cells, (N, N), interpolation=cv2.INTER_CUBIC)


def fractal(rng: Generator, size: float, keep: float = 0.55, stretch: float = 1) -> Field:
    octaves = range(max(1, int(np.log2(size)) + 1))
    return standard(np.sum([noise(rng, size / 2**k, stretch) * keep**k for k in octaves], axis=0))


def moved(field: Field, x: Field, y: Field) -> Field:
    x, y = x.astype(np.float32), y.astype(np.float32)
    return cv2.remap(
        field.astype(np.float32), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
    )


def warped(rng: Generator, field: Field, size: float, reach: float) -> Field:
    return moved(field, X + reach * noise(rng, size), Y + reach * noise(rng, size))


def axes(rng: Generator) -> tuple[Field, Field]:
    """Coordinates about the centre: upright, as much is, or turned at random."""
    angle = rng.uniform(0, np.pi) if rng.random() < 0.6 else rng.integers(2) * np.pi / 2
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return cos * (X - N / 2) + sin * (Y - N / 2), cos * (Y - N / 2) - sin * (X - N / 2)


def turned(rng: Generator, field: Field) -> Field:
    u, v = axes(rng)
    return moved(field, u + N / 2, v + N / 2)


def bands(phase: Field, period: float, duty: float) -> Field:
    """1 for the share `duty` of each period, with edges one pixel soft."""
    return np.clip((duty / 2 - np.abs(phase / period % 1 - 0.5)) * period + 0.5, 0, 1)


def points(rng: Generator, gap: float, jitter: float) -> Field:
    """Points about `gap` apart: a square or staggered grid, shaken by `jitter` gaps."""
    row, column = np.mgrid[-1 : N / gap + 1, -1 : N / gap + 1]
    grid = np.stack([column + (row % 2) * rng.choice([0, 0.5]), row], -1).reshape(-1, 2)
    return np.asarray((grid + rng.random(2) + rng.uniform(-jitter, jitter, grid.shape)) * gap)


def cells(rng: Generator, gap: float, jitter: float) -> tuple[Field, Field]:
    """Each pixel's distance from the border of its Voronoi cell, and a random level a cell."""
    seeds = np.ones((N, N), np.uint8)
    at = points(rng, gap, jitter).astype(int)
    at = np.vstack([at[((at >= 0) & (at < N)).all(1)], [[0, 0], [N - 1, N - 1]]])
    seeds[at[:, 1], at[:, 0]] = 0
    labels = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)[1]
    inner = (labels == np.roll(labels, 1, 0)) & (labels == np.roll(labels, 1, 1))
    distance = cv2.distanceTransform(inner.astype(np.uint8), cv2.DIST_L2, 3)
    return distance, rng.standard_normal(labels.max() + 1)[labels]


def stroke(canvas: Field, path: Field, level: float, width: int) -> None:
    cv2.polylines(canvas, [(path * 8).astype(np.int32)], False, float(level), width, cv2.LINE_AA, 3)


def lit(rng: Generator, height: Field) -> Field:
    """A relief under a slanting light, with dark hollows and perhaps a gloss."""
    down, right = np.gradient(height)
    angle = rng.uniform(0, 2 * np.pi)
    slope = standard(np.cos(angle) * right + np.sin(angle) * down)
    hollows = standard(height - blur(height, 6)) * rng.uniform(0, 0.9)
    gloss = np.maximum(slope - 1, 0) ** 2 * rng.choice([0, 0, 0.5])
    return 0.5 + 0.2 * standard(np.tanh((slope + hollows) / 2) * 2 + gloss)


def lined(rng: Generator) -> Field:
    u, v = axes(rng)
    period, style = between(rng, 6, 42), rng.random()
    if style < 0.45:  # A hide: stripes that fan out, bend, swell and fork.
        period = between(rng, 6, 30)
        u = u * (1 + v / N * rng.uniform(-0.8, 0.8)) + np.abs(v + rng.uniform(-80, 80)) * (
            rng.uniform(-0.7, 0.7)
        )
        u = u + noise(rng, 70) * rng.uniform(2, 10) + noise(rng, 16) * period * rng.uniform(0, 0.1)
        for x, y in rng.uniform(0, N, (rng.integers(5), 2)):
            u = u + np.arctan2(Y - y, X - x) / (2 * np.pi) * period * rng.choice([-1, 1])
        for _ in range(rng.integers(4)):  # Where the stripes of two limbs meet.
            seam = axes(rng)[0] + rng.uniform(-60, 40) + noise(rng, 60) * 8
            u = u + np.logaddexp(0, seam / 6) * 6 * rng.uniform(-0.9, 0.9)
        if rng.random() < 0.4:
            other = (axes(rng)[0] + noise(rng, 70) * 6) * rng.uniform(0.7, 1.6)
            u = np.where(axes(rng)[0] + noise(rng, 60) * 10 > rng.uniform(0, 40), other, u)
        field = bands(u, period, rng.uniform(0.25, 0.7))
        return field + fractal(rng, 8, 0.9) * rng.uniform(0, 0.12)
    if style < 0.6:  # Bands of any widths and levels.
        edges = np.cumsum(rng.uniform(0.15, 1, 400) * min(period, 26)) - 130
        levels = rng.random(401) * 0.7 + np.arange(401) % 2 * 0.3
        return blur(levels[np.searchsorted(edges, u)], 0.6)
    if style < 0.68:
        return 0.5 + np.sin(u / period * 2 * np.pi) / 2
    field = bands(u, period, 0.5 if rng.random() < 0.4 else rng.uniform(0.12, 0.88))
    if rng.random() < 0.25:  # A flag's canton, or a pocket.
        field[: rng.integers(40, 85), : rng.integers(40, 75)] = rng.uniform(-0.2, 0.6)
    return field


def spotted(rng: Generator) -> Field:
    gap, neat = between(rng, 8, 46), rng.random() < 0.4
    if rng.random() < 0.12:  # Patches with pale ground between them, as on a giraffe.
        distance, levels = cells(rng, min(gap, 26) + 2, 0.45)
        patches = np.clip(blur(distance, 1) - min(gap, 26) * rng.uniform(0.07, 0.15), 0, 1)
        return 1 - warped(rng, patches * (0.8 + levels / 10), 5, 0.6)
    radius, canvas = gap * rng.uniform(0.12, 0.38), np.zeros((N, N), np.uint8)
    varied, rings = rng.choice([0, 0.6]), not neat and rng.random() < 0.15
    for x, y in points(rng, gap, 0 if neat else rng.uniform(0.15, 0.5)):
        radii = radius * (np.ones(2) if neat else rng.uniform(0.5, 1.2) * rng.uniform(0.8, 1.2, 2))
        ellipse = (x, y), tuple(2 * radii), rng.uniform(0, 180)
        width = max(1, int(radius / 2)) if rings else -1
        cv2.ellipse(canvas, ellipse, 255 * (1 - varied * rng.random()), width, cv2.LINE_AA)
    field = turned(rng, canvas / 255)
    if not neat:
        field = warped(rng, field, gap / 3, gap * rng.uniform(0, 0.07))
        field += fractal(rng, 16, 0.8) * rng.uniform(0, 0.1)
    return field if rng.random() < 0.4 else 1 - field


def bumpy(rng: Generator) -> Field:
    gap, style = between(rng, 6, 34), rng.random()
    if style < 0.3:
        height = np.tanh(fractal(rng, gap * 0.6, rng.uniform(0.1, 0.55)) * rng.uniform(0.3, 1.2))
    elif style < 0.5:
        height = blur(np.sqrt(cells(rng, gap * 1.2, rng.uniform(0, 0.5))[0]), gap / 12)
    else:
        seeds = np.ones((N, N), np.uint8)
        at = points(rng, gap, rng.choice([0, 0.2, 0.5])).astype(int) % N
        seeds[at[:, 1], at[:, 0]] = 0
        radius = gap * rng.uniform(0.22, 0.65) * (1 + 0.15 * noise(rng, gap))
        squares = radius**2 - cv2.distanceTransform(seeds, cv2.DIST_L2, 5) ** 2
        height = blur(np.sqrt(np.maximum(squares, 0)), max(0.7, gap * rng.uniform(0.02, 0.1)))
    height = standard(turned(rng, height)) + fractal(rng, 6) * rng.choice([0, rng.uniform(0, 0.2)])
    return lit(rng, height) + fractal(rng, 4, 1) * rng.uniform(0, 0.08)


def cracked(rng: Generator) -> Field:
    gap = between(rng, 9, 64)
    distance, plates = cells(rng, gap, 0.5)
    if rng.random() < 0.25:  # A few cracks that run and branch.
        canvas, starts = np.zeros((N, N), np.uint8), rng.uniform(30, N - 30, (2, 2))
        for _ in range(rng.integers(3, 12)):
            angles = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.2, 24)) + rng.normal(0, 0.5, 24)
            steps = np.stack([np.cos(angles), np.sin(angles)], 1) * rng.uniform(2, 7)
            path = rng.choice(starts) + np.cumsum(steps, 0)
            starts = np.vstack([starts, path[:12:4]])
            stroke(canvas, path, 255, int(rng.choice([1, 1, 2, 3])))
        cracks, plates = canvas / 255, plates * 0
    else:
        width = between(rng, 0.7, max(1.3, gap / 12)) * (
            1 + noise(rng, gap) * rng.uniform(0.1, 0.6)
        )
        cracks = np.clip(width - distance, 0, 1)
        if gap > 20 and rng.random() < 0.5:  # Fainter cracks within the plates.
            fine = np.clip(1 - cells(rng, gap / 2.2, 0.5)[0], 0, 1)
            cracks = np.maximum(cracks, fine * np.clip(0.4 + noise(rng, gap) / 3, 0, 1))
    rim = np.roll(cracks, 2, rng.integers(2)) * rng.uniform(0, 0.35)
    field = 0.85 - 0.8 * cracks + rim + plates * rng.uniform(0, 0.1)
    field = warped(rng, warped(rng, field, 5, rng.uniform(0.2, 1)), gap / 2, gap / 14)
    return field + fractal(rng, 32, rng.uniform(0.7, 1.1)) * rng.uniform(0.01, 0.12)


def netlike(rng: Generator) -> Field:
    (u, v), gap, style = axes(rng), between(rng, 5, 34), rng.random()
    duty = max(between(rng, 0.03, 0.3), 1 / gap)
    canvas = np.zeros((N, N), np.uint8)
    if style < 0.25:  # A web.
        centre = rng.uniform(20, N - 20, 2)
        count = rng.integers(10, 30)
        angles = (np.arange(count + 1) + rng.uniform(-0.3, 0.3, count + 1)) * 2 * np.pi / count
        spokes = np.stack([np.cos(angles), np.sin(angles)], 1) * rng.uniform(0.7, 1.2, 2)
        for spoke in spokes:
            stroke(canvas, np.stack([centre, centre + spoke * 2 * N]), 255, 1)
        for radius in np.cumsum(rng.uniform(0.7, 1.3, 40) * between(rng, 4, 14)):
            ring = centre + spokes * (radius + rng.normal(0, 1, (count + 1, 1)))
            stroke(canvas, ring, rng.uniform(120, 255), 1)
        behind = 0.25 + fractal(rng, 50, 0.4) * rng.uniform(0, 0.2)
        return behind + canvas / 255 * (1 - behind) * np.clip(0.8 + noise(rng, 30) / 4, 0, 1)
    if style < 0.37:
        field = turned(rng, np.clip(gap * duty / 2 + 0.5 - cells(rng, gap + 3, 0.03)[0], 0, 1))
    elif style < 0.55:  # Hatching, drawn line by line.
        for angle in rng.uniform(0, np.pi) + np.array([0, rng.uniform(1, 2.1)]):
            step = np.array([np.cos(angle), np.sin(angle)]) * rng.uniform(25, 120)
            for at in rng.uniform(0, N, (rng.integers(20, 70), 2)):
                tip = step + rng.normal(0, 2, 2)
                stroke(canvas, np.stack([at - tip, at + tip]), rng.uniform(100, 255), 1)
        field = canvas / 255
    else:
        slant = rng.choice([0, rng.uniform(-0.6, 0.6)])
        across = (v + slant * u) * rng.uniform(0.75, 1.3)
        field = np.maximum(bands(u, gap, duty), bands(across, gap, duty))
    field = field + fractal(rng, 40, 0.7) * max(0, rng.uniform(-0.07, 0.15)) * (1 - field)
    return np.asarray(field if rng.random() < 0.5 else 1 - field)


def interlaced(rng: Generator) -> Field:
    (u, v), width = axes(rng), between(rng, 6, 36)
    if rng.random() < 0.5:  # Plaits side by side: strands slant one way, then the other.
        column = width * rng.uniform(0.9, 2)
        along = u / column % 1
        side = np.floor(u / column) % 2
        across = (
            v / width + np.where(side, along, 1 - along) * rng.uniform(0.7, 1.8) + side / 2
        ) % 1
    else:
        u, v, run = u / width, v / width / rng.choice([1, 1, 1.6]), rng.choice([1, 1, 2])
        over = (np.floor(u) + np.floor(v)) // run % 2 > 0
        across = np.where(over, u, v) % 1
        along = np.where(over, v + np.floor(u), u + np.floor(v)) / run % 1
    height = np.abs(np.sin(np.pi * across)) ** rng.uniform(0.3, 1)
    height = height * (0.3 + np.abs(np.sin(np.pi * along)) ** rng.uniform(0.3, 1))
    fibres = np.sin(across * 2 * np.pi * rng.integers(2, 7)) * rng.uniform(0, 0.18)
    strands = noise(rng, width / 2) * rng.uniform(0, 0.2) + noise(rng, 1.5) * rng.uniform(0, 0.15)
    field = height * (0.75 + fibres + strands) + (lit(rng, blur(height, 1)) - 0.5) * rng.uniform(
        0, 0.7
    )
    field = warped(rng, blur(field, 0.5), width, width * rng.uniform(0, 0.12))
    return field * (1 + noise(rng, width * 1.5) * rng.uniform(0, 0.25))


def marbled(rng: Generator) -> Field:
    u, _ = axes(rng)
    swirl = fractal(rng, between(rng, 40, 100), rng.uniform(0.4, 0.6))
    phase = u / between(rng, 14, 60) + swirl * rng.uniform(0.8, 2.4)
    veins = (1 - np.abs(np.sin(phase))) ** between(rng, 0.8, 5)
    field = veins * (0.75 + noise(rng, 50) / 4) + fractal(rng, 40, 0.65) * rng.uniform(0.03, 0.14)
    return np.asarray(field if rng.random() < 0.35 else 1 - field)


def smeared(rng: Generator) -> Field:
    if rng.random() < 0.4:  # Soft blotches.
        field = fractal(rng, between(rng, 14, 44), rng.uniform(0.3, 0.65), rng.uniform(1, 2))
        return 0.5 + np.tanh(turned(rng, field) * rng.uniform(0.5, 1.3)) / 2
    field = fractal(rng, between(rng, 16, 50), rng.uniform(0.45, 0.75), rng.uniform(2, 5))
    field = np.tanh(field + noise(rng, 45) * rng.uniform(0.3, 1))
    return 0.5 + warped(rng, turned(rng, field), 60, rng.uniform(2, 10)) / 2


def whirly(rng: Generator) -> Field:
    period, style = between(rng, 8, 30), rng.random()
    if style < 0.6:  # Spirals, each round the nearest of a few centres.
        centres = rng.uniform(45, N - 45, (1, 2)) if style < 0.3 else points(rng, 70, 0.3)
        offsets = (X + 1j * Y)[..., None] - (centres @ [1, 1j]).astype(np.complex64)
        nearest = np.take_along_axis(offsets, np.abs(offsets).argmin(2)[..., None], 2)[..., 0]
        period = period if style < 0.3 else min(period, 18)
        phase = np.abs(nearest) + np.angle(nearest) / (2 * np.pi) * period * rng.integers(4)
        return bands(phase, period, rng.uniform(0.25, 0.75))
    at = X + 1j * Y
    for centre in rng.uniform(30, N - 30, (rng.integers(1, 4), 2)) @ [1, 1j]:
        twist = np.exp(-(np.abs(at - centre) ** 2) / rng.uniform(35, 65) ** 2)
        at = centre + (at - centre) * np.exp(1j * twist * rng.uniform(3, 7) * rng.choice([-1, 1]))
    return np.asarray(0.5 + np.tanh(moved(noise(rng, period * 0.8, 5), at.real, at.imag) * 2) / 2)


def disordered(rng: Generator) -> Field:
    canvas, size = np.full((N, N), 100, np.uint8), between(rng, 6, 24)
    sticks, outlined = rng.choice([0, 0, 0.3, 0.9]), rng.random() < 0.4
    for at in rng.uniform(-10, N + 10, (min(600, int(2 * (N / size) ** 2)), 2)):
        corners = at + rng.normal(0, size * rng.uniform(0.3, 1), (4, 2))
        if rng.random() < sticks:
            stroke(canvas, corners[:2] * 2 - at, rng.uniform(0, 255), int(rng.integers(1, 4)))
        else:
            hull = cv2.convexHull(corners.astype(np.int32))
            cv2.fillConvexPoly(canvas, hull, rng.uniform(0, 255), cv2.LINE_AA)
            if outlined:
                stroke(canvas, hull[:3, 0], rng.choice([20, 240]), 1)
    field = canvas / 255
    return field + fractal(rng, 30, 0.75) * rng.uniform(0, 0.15)


def uniform(rng: Generator) -> Field:
    grain = noise(rng, between(rng, 1, 2)) * between(rng, 0.002, 0.04)
    shading = fractal(rng, 90, 0.5) * between(rng, 0.002, 0.04)
    shading = shading + (axes(rng)[0] / N) ** rng.integers(1, 3) * rng.uniform(-0.3, 0.3)
    return np.asarray(0.5 + grain * (rng.random() < 0.6) + shading * (rng.random() < 0.75))


def none(rng: Generator) -> Field:
    """What most objects look like: a few parts, folds and details that do not repeat."""
    if rng.random() < 0.08:
        (u, v), period = axes(rng), between(rng, 16, 80)
        return np.asarray(np.abs(bands(u, period, 0.5) - bands(v, period, 0.5)))
    canvas = np.full((N, N), rng.integers(256), np.uint8)
    boxy, tilt, rimmed = rng.choice([0, 0.5, 1]), rng.normal(0, 8), rng.choice([0, 0.4, 0.9])
    large = [between(rng, 40, 180) for _ in range(rng.integers(2, 8))]
    for size in large + [between(rng, 4, 40) for _ in range(int(between(rng, 0.5, 40)))]:
        x, y = rng.uniform(15, N - 15, 2)
        sides = size * 1.3, size * between(rng, 0.1, 1)
        if rng.random() < boxy:
            corners = cv2.boxPoints(((x, y), sides, tilt + rng.choice([0, 0, 90]))).astype(np.int32)
        else:
            radii, angle = (int(sides[0] / 2), int(sides[1] / 2)), int(rng.integers(180))
            corners = np.array(
                cv2.ellipse2Poly((int(x), int(y)), radii, angle, 0, 360, 15), np.int32
            )
        if rng.random() > rimmed / 2:
            cv2.fillConvexPoly(canvas, corners, rng.uniform(0, 255), cv2.LINE_AA)
        if rng.random() < rimmed:
            stroke(canvas, np.vstack([corners, corners[:1]]), rng.uniform(0, 255), 1)
    if rng.random() < 0.25:  # A vehicle's few windows.
        (x, y), (width, height) = rng.integers(10, 70, 2), rng.integers(18, 50, 2)
        level = rng.integers(256)
        for column in range(rng.integers(2, 5)):
            canvas[y : y + height, x + column * (width + 6) :][:, :width] = level
    for _ in range(rng.choice([0, 0, 2, 5, 9])):  # Rims, legs and seams.
        angle = np.radians(tilt + rng.choice([0, 90, rng.uniform(0, 180)]))
        turns = angle + np.linspace(-1, 1, 8) * rng.normal(0, 0.5) * (1 - boxy)
        path = np.cumsum(np.stack([np.cos(turns), np.sin(turns)], 1) * rng.uniform(4, 20), 0)
        path += rng.uniform(10, N - 10, 2) - path[4]
        stroke(canvas, path, rng.uniform(0, 255), int(between(rng, 1, 8)))
    field = warped(
        rng, blur(canvas / 255, max(0.3, between(rng, 0.1, 2))), 20, rng.uniform(0, 5) * (1 - boxy)
    )
    if rng.random() < 0.25:  # Something long, whose edges and highlights all run one way.
        along = np.cumsum(rng.normal(0, 0.012, N) + rng.normal(0, 0.4, N) * (rng.random(N) < 0.02))
        edges = turned(rng, blur(np.tile(along - along.mean(), (N, 1)), between(rng, 0.5, 4)))
        field = 0.5 + (field - 0.5) * rng.uniform(0.05, 0.6) + edges
    if rng.random() < 0.12:
        return field
    folds = lit(rng, np.abs(fractal(rng, 60, 0.35))) - 0.5
    return field + folds * rng.uniform(0, 0.5) + fractal(rng, 50, 0.7) * rng.uniform(0, 0.08)


PATTERNS: dict[str, Callable[[Generator], Field]] = {
    pattern.__name__: pattern
    for pattern in (
        bumpy, cracked, disordered, interlaced, lined, marbled,
        netlike, smeared, spotted, uniform, whirly, none,
    )
}  # fmt: skip


def sample(kind: str, seed: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """A picture of one of `KINDS` and its mask. The same seed gives the same picture."""
    rng = np.random.default_rng([KINDS.index(kind), seed])
    photo = rng.random() < 0.85  # The others are drawings: flat, evenly lit and free of noise.
    field = warped(rng, PATTERNS[kind](rng), 70, between(rng, 0.2, 6) * photo)
    if kind != "uniform" and rng.random() < 0.5:  # Another exposure.
        field = np.clip(field, 0.001, None) ** between(rng, 0.6, 2)
    if rng.random() < 0.3:  # Seen at a slant.
        depth = 1 + (axes(rng)[0] / N) * rng.uniform(0, 0.7)
        field = moved(field, (X - N / 2) / depth + N / 2, (Y - N / 2) / depth + N / 2)
    mask, rim = np.ones((N, N), bool), np.zeros((N, N), bool)
    if rng.random() < 0.6:  # An object: its mask takes in some background, and it has other parts.
        outline = np.hypot(X - N / 2, Y - N / 2) / (N / 2) + fractal(rng, 50, 0.35) * 0.17
        mask = outline < max(rng.uniform(0.85, 1.2), np.quantile(outline, 0.4))
        if kind == "uniform":
            rim = outline > np.quantile(outline[mask], rng.uniform(0.92, 1))
        else:
            rim = outline + noise(rng, 30) * 0.12 > np.quantile(outline[mask], rng.uniform(0.62, 1))
    behind = rng.uniform(0, 1) + fractal(rng, 40, 0.7) * rng.uniform(0, 0.2)
    if (
        photo and kind != "uniform" and rng.random() < 0.4
    ):  # Reflections, dirt and the form beneath.
        field = field + (none(rng) - 0.5) * field.std() * rng.uniform(0.5, 3.5)
    field = np.where(rim | ~mask, behind, field)

    contrast = between(rng, 0.25, 0.95)
    tints = rng.normal(0, rng.uniform(0, 0.15), (2, 3))
    dark = (rng.uniform(0, 1 - contrast) + tints[0]).astype(np.float32)
    span = (contrast + tints[1] * contrast).astype(np.float32)
    unevenness = rng.uniform(0, 0.06 if kind == "uniform" else 0.22)
    shade = 1 + fractal(rng, 110, 0.35) * unevenness * photo
    picture = ((dark + span * field[..., None]) * shade[..., None]).astype(np.float32)

    keep = int(N * rng.choice([1, rng.uniform(0.5, 1)]))
    window = np.s_[:, (N - keep) // 2 : (N + keep) // 2]
    scale = min(1, between(rng, 0.22 if kind in ("none", "uniform") else 0.35, 2))
    size = round(keep * scale), round(N * scale)
    picture = blur(picture, between(rng, 0.3, 1))[window]
    picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    picture = (
        picture + (picture - blur(picture, 1)) * rng.choice([0, 0.5, 1.2]) * photo
    )  # Sharpened.
    grain = rng.standard_normal((*picture.shape[:2], 1), np.float32) * between(rng, 0.001, 0.015)
    picture = picture + grain * photo
    pixels = (np.clip(picture, 0, 1) * 255).astype(np.uint8)
    if photo and rng.random() < 0.9:
        jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))])
        pixels = np.asarray(cv2.imdecode(jpeg[1], cv2.IMREAD_COLOR), np.uint8)
    return pixels, cv2.resize(mask[window].astype(np.uint8), size) > 0
