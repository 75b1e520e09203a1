"""Scans whose views are not where their file says, from exact line integrals at the true poses.

The tests of alignment use these too. The poses become vectors here, so no formula is shared with Strata.
"""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals = NDArray[np.float64]
PHOTONS = 10_000


def turned(axis: int, degrees: float) -> Reals:
    """The matrix of a right-handed turn about x, y or z."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[[first, first, second, second], [first, second, first, second]] = cosine, -sine, sine, cosine
    return matrix


@dataclass
class Instrument:
    """An orbit as docs/geometry.md defines it, with a square detector whose pixels are 1 wide at the axis."""

    angles: Reals
    size: int = 64
    is_cone: bool = False
    orbit: dict[str, float] = field(default_factory=dict)

    @property
    def numbers(self) -> dict[str, float]:
        """The true values of the options, by their keywords."""
        cone = {"sod": 2.5 * self.size, "sdd": 5.0 * self.size} if self.is_cone else {}
        return {"center": (self.size - 1) / 2, "pixel_size": 2 if self.is_cone else 1} | cone | self.orbit

    def options(self, **changes: float | None) -> str:
        """The flags that describe it, with some numbers changed, or left out by None."""
        numbers = {**self.numbers, **changes}.items()
        return " ".join(f"--{key.replace('_', '-')} {value}" for key, value in numbers if value is not None)

    def vectors(self, poses: Reals) -> Reals:
        """Each pose has a column, a row, a roll and an angle."""
        middle, number = (self.size - 1) / 2, self.numbers.get
        lines = []
        for angle, (column, row, roll, more_angle) in zip(self.angles, poses, strict=True):
            mount = turned(2, number("detector_slant", 0)) @ turned(1, -number("detector_roll", 0) - roll)
            u, v = number("pixel_size", 1) * mount[:, 0], number("pixel_size", 1) * mount[:, 2]
            centre = (middle - number("center", middle) - column) * u
            centre += (middle - number("center_row", middle) - row) * v
            centre += [0, number("sdd", 0) - number("sod", 0), 0]
            gantry = turned(2, angle + more_angle) @ turned(0, number("lamino_angle", 0))
            rise = np.array([0, 0, number("helix_pitch", 0)]) / 360
            rise *= angle - (self.angles.min() + self.angles.max()) / 2
            source = gantry @ [0, -number("sod", 1), 0] + (rise if self.is_cone else 0)
            lines.append([*source, *(gantry @ centre + rise), *(gantry @ u), *(gantry @ v)])
        return np.array(lines)

    def without_movement(self, shifts: Reals) -> Reals:
        """The shifts less what a movement of the whole object explains, which a scan hardly tells."""
        steps = self.vectors(np.zeros((len(self.angles), 4)))[:, 6:].reshape(-1, 3)
        movement = np.linalg.lstsq(steps, shifts.ravel(), rcond=None)[0]
        return np.asarray(shifts - (steps @ movement).reshape(shifts.shape))


def half_turn(views: int = 90) -> Reals:
    return np.linspace(0, 180, views, endpoint=False)


def full_turn(views: int = 90) -> Reals:
    return np.linspace(0, 360, views, endpoint=False)


def tilt_range(views: int = 66) -> Reals:
    return np.linspace(-65, 65, views)


# The semi-axes of each kind of object in detector widths, and the number of its grains.
OBJECTS = {
    "whole": ((0.33, 0.28, 0.3), 40),
    "plate": ((0.36, 0.33, 0.1), 40),
    "rod": ((0.33, 0.28, 0.9), 80),
    "wide": ((0.8, 0.75, 0.9), 500),
    "slab": ((1.6, 0.12, 1.2), 400),
}


def grains(kind: str, size: int, seed: int = 0) -> str:
    """A phantom's file: a faint ellipsoid that holds dense grains."""
    random = np.random.default_rng(seed)
    extent, count = OBJECTS[kind]
    axes = size * np.array(extent)
    lines = [[0.5 / size, 0, 0, 0, *axes, 0, 0, 0]]
    while len(lines) < count:
        place, radii = random.uniform(-1, 1, 3), size * random.uniform(0.02, 0.07, 3)
        if np.linalg.norm(place) < 1:
            centre = place * np.maximum(axes - radii.max(), 0)
            lines.append([random.uniform(1, 3) / size, *centre, *radii, *random.uniform(0, 180, 3)])
    return "\n".join(" ".join(map(str, line)) for line in lines) + "\n"


def jitter(views: int, pixels: float = 3, degrees: float = 0, seed: int = 1) -> Reals:
    """Poses with white jitter of these RMS sizes, and with a slow drift of 3 pixels either way."""
    random = np.random.default_rng(seed)
    time = np.linspace(-1, 1, views)[:, None]
    drift = 3 * (time * [1, -0.6] + 0.4 * np.sin(2.5 * time + [1, 2]))
    shifts = pixels * random.standard_normal((views, 2)) + drift
    poses = np.hstack([shifts, degrees * random.standard_normal((views, 2))])
    return np.asarray(poses - poses.mean(axis=0))


def counts_of(exact: NDArray[np.float32], background: float) -> NDArray[np.uint16]:
    """The background is a broad hill that stays on the detector, and a slope that changes with each view."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in exact.shape[1:]), indexing="ij")
    hill = np.exp(-((x - 0.3) ** 2 + (y + 0.2) ** 2) / 0.8)
    counts = np.empty(exact.shape, np.uint16)

    def draw(view: int) -> None:
        random = np.random.default_rng(view)
        level, across, down = 0.3 * random.standard_normal(3)
        added = background * (hill + level + across * x + down * y) if background else 0
        counts[view] = random.poisson(PHOTONS * np.exp(-exact[view] - added))

    with ThreadPoolExecutor() as pool:
        list(pool.map(draw, range(len(exact))))
    return counts


def take_scan(
    program: str, instrument: Instrument, phantom: str, poses: Reals, background: float = 0, side: int = 2
) -> NDArray[np.float32]:
    """Writes scan.h5, which has only counts and the nominal angles, and true.txt with the true vectors.

    Returns the true volume on a grid of `side` voxels each way.
    """
    size = instrument.size
    np.savetxt("true.txt", instrument.vectors(poses))
    Path("phantom.txt").write_text(phantom)
    options = f"--geometry {'cone' if instrument.is_cone else 'parallel'} --detector {size} {size} "
    options += f"--voxel-size 1 --size {side} {side} {side} --phantom phantom.txt --vectors true.txt"
    subprocess.run([program, "simulate", "-o", "exact.h5", *options.split()], check=True, capture_output=True)
    with h5py.File("exact.h5") as exact, h5py.File("scan.h5", "w") as scan:
        scan["exchange/data"] = counts_of(exact["exchange/data"][()], background)
        scan["exchange/data_white"] = np.full((1, size, size), PHOTONS, np.uint16)
        scan["exchange/theta"] = instrument.angles
        scan["exchange/theta"].attrs["units"] = "degrees"
        truth: NDArray[np.float32] = exact["phantom/data"][()]
    Path("exact.h5").unlink()
    return truth


def rms(values: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
