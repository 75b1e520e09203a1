#!/usr/bin/env python3
"""Times all of `strata recon --algorithm fbp` on parallel-2048, from 16-bit counts in HDF5 to HDF5.

The scan is of a cylinder, whose attenuation the volume must show.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

VIEWS, ROWS, COLUMNS = 1536, 256, 2048
ATTENUATION, RADIUS, FLAT, DARK = 1e-3, 800, 50000, 100


def write_scan(path: Path) -> None:
    chords = 2 * np.sqrt(np.maximum(RADIUS**2 - (np.arange(COLUMNS) - (COLUMNS - 1) / 2) ** 2, 0))
    counts = np.rint(DARK + (FLAT - DARK) * np.exp(-ATTENUATION * chords)).astype(np.uint16)
    with h5py.File(path, "w") as file:
        file["exchange/data"] = np.tile(counts, (VIEWS, ROWS, 1))
        file["exchange/data_white"] = np.full((10, ROWS, COLUMNS), FLAT, np.uint16)
        file["exchange/data_dark"] = np.full((10, ROWS, COLUMNS), DARK, np.uint16)
        file["exchange/theta"] = np.arange(VIEWS) * 180 / VIEWS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strata", default="build/bin/strata", help="the program")
    parser.add_argument("--scratch", default="/dev/shm", help="a folder for 6 GB")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    seconds = []
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        scan, volume = Path(folder, "scan.h5"), Path(folder, "volume.h5")
        write_scan(scan)
        for _ in range(arguments.runs):
            command = [arguments.strata, "recon", str(scan), "-o", str(volume), "--algorithm", "fbp"]
            start = time.perf_counter()
            log = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
            seconds.append(time.perf_counter() - start)
            with h5py.File(volume) as file:
                inside = file["exchange/data"][:, 700:1400:50, 700:1400]
            if not np.allclose(inside.mean(axis=(1, 2)), ATTENUATION, rtol=0.01):
                raise SystemExit("the volume is wrong")
            volume.unlink()
            volume.with_suffix(".slices.png").unlink()
    print(log)
    print(f"median {statistics.median(seconds):.2f} s of", *(f"{each:.2f}" for each in seconds))


if __name__ == "__main__":
    main()
