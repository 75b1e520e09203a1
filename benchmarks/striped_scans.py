"""Sinograms of ellipses with known stripes, and the measure of rings in a real scan.

The tests of ring removal use these too. The line integrals are exact, and share no code with Strata.
"""

import numpy as np
from moving_scans import Reals, half_turn
from scipy import ndimage

COLUMNS = 384
CENTER = 190.3
ANGLES = half_turn(400)
WOOD_OPTIONS = "--angles 0:360 --center 252.5"

# Attenuation, x, y, the two semi-axes in pixels, and a turn in radians.
Ellipse = tuple[float, float, float, float, float, float]


def line_integrals(
    ellipses: list[Ellipse], angles: Reals = ANGLES, columns: int = COLUMNS, center: float = CENTER
) -> Reals:
    """As [view][column], with three rays a pixel."""
    rays = (np.arange(3 * columns) - 1) / 3 - center
    turn = np.radians(angles)[:, None]
    total = np.zeros((len(angles), 3 * columns))
    for attenuation, x, y, a, b, tilt in ellipses:
        reach = (a * np.cos(turn - tilt)) ** 2 + (b * np.sin(turn - tilt)) ** 2
        offset = rays - x * np.cos(turn) - y * np.sin(turn)
        total += 2 * attenuation * a * b / reach * np.sqrt(np.maximum(reach - offset**2, 0))
    return np.asarray(total.reshape(len(angles), columns, 3).mean(axis=2))


def speckles(count: int, radius: float, largest: float, attenuation: float) -> list[Ellipse]:
    random = np.random.default_rng(count)
    found = []
    for size, place, turn, strength, flatness, tilt in random.random((count, 6)):
        a = 2 + size * (largest - 2)
        distance = (radius - a) * np.sqrt(place)
        x, y = distance * np.cos(2 * np.pi * turn), distance * np.sin(2 * np.pi * turn)
        found.append((attenuation * (2 * strength - 1), x, y, a, a * (1 + flatness) / 2, np.pi * tilt))
    return found


OBJECTS: dict[str, list[Ellipse]] = {
    "head": [(0.015, 0, 0, 117, 156, 0), (-0.012, 0, -3, 113, 149, 0), *speckles(8, 105, 50, 0.003)],
    "rock": [(0.005, 6, -4, 150, 145, 0), *speckles(400, 135, 12, 0.004)],
    # Walls that are centred on the axis are stripes in the sinogram too.
    "tube": [
        (0.012, 0, 0, 150, 150, 0),
        (-0.009, 0, 0, 144, 144, 0),
        (0.006, 0, 0, 60, 60, 0),
        (-0.006, 0, 0, 58, 58, 0),
        *speckles(30, 135, 15, 0.004),
    ],
    "wide": [(0.003, 20, -4, 300, 280, 0), *speckles(500, 270, 20, 0.003)],
}

KINDS = ("none", "dense", "faint", "sparse", "partial", "drifting", "non-linear")


def noisy(name: str) -> Reals:
    """With the noise of 40,000 photons a ray."""
    exact = line_integrals(OBJECTS[name])
    return np.asarray(
        exact + 0.005 * np.exp(exact / 2) * np.random.default_rng(0).standard_normal(exact.shape)
    )


def with_stripes(sinogram: Reals, kind: str) -> Reals:
    random = np.random.default_rng(1)
    first, second, third = random.standard_normal((3, sinogram.shape[1]))
    chance, start, length = random.random((3, sinogram.shape[1]))
    time = np.linspace(0, 1, len(sinogram))[:, None]
    is_on = (time > start - 0.3) & (time < start - 0.05 + 0.35 * length)
    stripes = {
        "none": 0,
        "dense": 0.015 * first,
        "faint": 0.002 * first,
        "sparse": 0.08 * first * (chance < 0.04),
        "partial": 0.06 * first * (chance < 0.04) * is_on,
        "drifting": 0.01 * first * (2 * time - 1)
        + 0.008 * second * np.sin(5 * time + 6 * chance)
        + 0.005 * third,
        "non-linear": 0.012 * first * sinogram,
    }
    return np.asarray(sinogram + stripes[kind])


def slice_errors(slices: Reals, reference: Reals) -> Reals:
    """For each slice, the RMS error within the field, over the reference's RMS."""
    side = reference.shape[-1]
    inside = np.hypot(*(np.indices((side, side)) - (side - 1) / 2)) < 0.48 * side
    squares = np.mean((slices - reference)[:, inside] ** 2, axis=1)
    return np.asarray(np.sqrt(squares / np.mean(reference[inside] ** 2)))


def rings_beside_wood(image: Reals) -> float:
    """In a slice of the wood sinogram, the air lies within 40 degrees of +x.

    The measure is the RMS of the mean along each arc there, less its median over 21 radii.
    """
    middle = (len(image) - 1) / 2
    radii, turns = np.arange(25, 190)[:, None], np.radians(np.arange(-80, 80) / 2)
    places = [middle + radii * np.sin(turns), middle + radii * np.cos(turns)]
    profile = ndimage.map_coordinates(image, places, order=1).mean(axis=1)
    return float(np.std(profile - ndimage.median_filter(profile, 21)))
