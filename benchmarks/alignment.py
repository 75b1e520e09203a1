#!/usr/bin/env python3
"""Times all of `strata align` on scans with jitter and drift, and compares its shifts with the true ones.

With --tomopy, TomoPy's joint alignment runs on the same parallel-beam scans.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from moving_scans import (
    PHOTONS,
    Instrument,
    Reals,
    full_turn,
    grains,
    half_turn,
    jitter,
    rms,
    take_scan,
    tilt_range,
)

# The angles, whether the beam is a cone, the laminography angle, the object and the background's height.
SCANS = {
    "parallel": (half_turn, False, 0, "whole", 0.0),
    "cone": (full_turn, True, 0, "whole", 0.0),
    "laminography": (full_turn, False, 30, "plate", 0.0),
    "tilt": (tilt_range, False, 0, "whole", 0.0),
    "truncated": (half_turn, False, 0, "wide", 0.0),
    "slab": (tilt_range, False, 0, "slab", 0.2),
}


def by_strata(program: str, instrument: Instrument) -> Reals:
    command = [program, "align", "scan.h5", "-o", "geometry.toml", "--overwrite", "--json"]
    report = subprocess.run([*command, *instrument.options().split()], check=True, stdout=subprocess.PIPE)
    return np.array(json.loads(report.stdout)["shifts"], float)


def by_tomopy(instrument: Instrument, iterations: int) -> Reals:
    import tomopy

    with h5py.File("scan.h5") as scan:
        views = -np.log(scan["exchange/data"][()].astype(np.float32) / PHOTONS)
    _, rows, columns, _ = tomopy.align_joint(
        views, np.radians(instrument.angles), iters=iterations, blur=False, upsample_factor=100, debug=False
    )
    return np.asarray(np.transpose([columns, rows]), float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", nargs="*", default=list(SCANS), help=f"any of {', '.join(SCANS)}")
    parser.add_argument("--strata", default="build/bin/strata", help="the program")
    parser.add_argument("--scratch", default="/dev/shm", help="a folder for 6 bytes a pixel")
    parser.add_argument("--size", type=int, default=1024, help="the detector's columns and rows")
    parser.add_argument("--views", type=int, default=1000)
    parser.add_argument("--tomopy", type=int, nargs="+", default=[], metavar="ITERATIONS")
    arguments = parser.parse_args()
    program = str(Path(shutil.which(arguments.strata) or arguments.strata).resolve())
    print("scan          program         seconds  column error  row error (pixels, RMS)")
    for name in arguments.scans:
        angles, is_cone, lamino_angle, kind, background = SCANS[name]
        instrument = Instrument(
            angles(arguments.views), arguments.size, is_cone, {"lamino_angle": lamino_angle}
        )
        poses = jitter(arguments.views)
        runs = {"Strata": partial(by_strata, program, instrument)}
        if not is_cone and not lamino_angle:
            runs |= {f"TomoPy, {count}": partial(by_tomopy, instrument, count) for count in arguments.tomopy}
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder, contextlib.chdir(folder):
            take_scan(program, instrument, grains(kind, arguments.size), poses, background)
            for label, run in runs.items():
                start = time.perf_counter()
                errors = instrument.without_movement(run() - poses[:, :2])
                seconds = time.perf_counter() - start
                columns, rows = rms(errors[:, 0]), rms(errors[:, 1])
                print(f"{name:13} {label:14} {seconds:8.1f} {columns:13.3f} {rows:10.3f}", flush=True)


if __name__ == "__main__":
    main()
