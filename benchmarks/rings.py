#!/usr/bin/env python3
"""Measures what ring removal leaves of known stripes, and how much it harms the object.

With --algotom, Algotom's remove_all_stripe(3, 51, 21) filters the same sinograms. Strata's filtered
back-projection makes all slices, and the errors are against that of the sinogram without noise.
"""

import argparse
import contextlib
import shutil
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
import tifffile
from moving_scans import Reals
from striped_scans import (
    CENTER,
    KINDS,
    OBJECTS,
    WOOD_OPTIONS,
    line_integrals,
    noisy,
    rings_beside_wood,
    slice_errors,
    with_stripes,
)


def slices_of(program: str, sinograms: list[Reals], options: str, method: str) -> Reals:
    if method == "algotom":
        from algotom.prep.removal import remove_all_stripe

        sinograms = [remove_all_stripe(one.astype("f4"), 3, 51, 21) for one in sinograms]
    with h5py.File("scan.h5", "w") as file:
        file["exchange/data"] = np.stack(sinograms, axis=1).astype("f4")
    options += f" --algorithm fbp --self-check off --rings {'none' if method == 'algotom' else method}"
    command = [program, "recon", "scan.h5", "-o", "out.h5", "--overwrite", *options.split()]
    subprocess.run(command, check=True, capture_output=True)
    with h5py.File("out.h5") as file:
        return np.asarray(file["exchange/data"], float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strata", default="strata", help="the program")
    parser.add_argument("--wood", type=Path, help="wood_sinogram.tif, of neutronimaging's TestData")
    parser.add_argument("--algotom", action="store_true")
    arguments = parser.parse_args()
    program = str(Path(shutil.which(arguments.strata) or arguments.strata).resolve())
    wood = tifffile.imread(arguments.wood) if arguments.wood else None
    methods = ["none", "all", *(["algotom"] if arguments.algotom else [])]
    options = f"--angles 0:179.55 --center {CENTER}"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print(f"{'Error in %':<16}" + "".join(f"{kind:>11}" for kind in KINDS))
        for name in OBJECTS:
            clean = noisy(name)
            reference = slices_of(program, [line_integrals(OBJECTS[name])], options, "none")[0]
            for method in methods:
                slices = slices_of(program, [with_stripes(clean, kind) for kind in KINDS], options, method)
                errors = slice_errors(slices, reference)
                print(f"{name:<8}{method:<8}" + "".join(f"{100 * error:>11.2f}" for error in errors))
        if wood is not None:
            rings = [rings_beside_wood(slices_of(program, [wood], WOOD_OPTIONS, one)[0]) for one in methods]
            for method, left in zip(methods[1:], rings[1:], strict=True):
                print(f"wood    {method:<8} leaves {left / rings[0]:.0%} of the rings in the air")


if __name__ == "__main__":
    main()
