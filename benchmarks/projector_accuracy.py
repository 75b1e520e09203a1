#!/usr/bin/env python3
"""How far from the truth the volumes of `--projector auto` are, as a multiple of those of `--projector fast`.

The scans are exact line integrals of ellipsoids, with and without noise. The error is relative L2 against
the true volume. The script fails if any multiple is above 1.05.
"""

import argparse
import itertools
import subprocess
import tempfile
from pathlib import Path

import h5py
from moving_scans import grains
from time_to_image import relative_error

METHODS = ["sirt --iterations 20", "sirt --iterations 500", "sirt --iterations 500 --min 0", "fbp"]
WORST_MULTIPLE = 1.05
SLICES_OF_PARALLEL_BEAM = 16


def scans_of(size: int) -> dict[str, str]:
    """The options of `simulate`. A parallel beam sees only the middle of the cube."""
    parallel = f"--detector {size} {SLICES_OF_PARALLEL_BEAM} --center {size / 2 - 0.2}"
    cone = f"--sod {3 * size} --sdd {6 * size} --pixel-size 2 --views {size // 4 * 4 + 1}"
    return {
        "parallel": f"{parallel} --views {3 * size // 4}",
        "sparse": f"{parallel} --views {size // 6}",
        "rolled": f"{parallel} --views {3 * size // 4} --detector-roll 1",
        "cone": cone,
        "tilted": f"{cone} --detector-roll 2",
    }


def compare(strata: str, scan: Path, method: str) -> tuple[str, float, float]:
    """The kernel of `auto`, the error of `fast`, and the multiple."""
    with h5py.File(scan) as file:
        truth, rows = file["phantom/data"][()], file["exchange/data"].shape[1]
    slices, side, _ = truth.shape
    # The outermost slices of a rolled detector are only partly seen.
    kept = slice(rows // 4, -rows // 4) if rows < slices else slice(None)
    truth = truth[(slices - rows) // 2 :][:rows][kept]
    output, errors = scan.with_name("volume.h5"), []
    for projector in ("fast", "auto"):
        words = f"--algorithm {method} --projector {projector} --size {side} {side} {rows} --overwrite"
        subprocess.run([strata, "recon", scan, "-o", output, *words.split()], capture_output=True, check=True)
        with h5py.File(output) as file:
            errors.append(relative_error(file["exchange/data"][kept], truth))
            kernel = str(file["process"].attrs["kernel"])
    return kernel, errors[0], errors[1] / errors[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scans", nargs="*", default=list(scans_of(0)), help=f"any of {', '.join(scans_of(0))}"
    )
    parser.add_argument("--strata", default="build/bin/strata", help="the program")
    parser.add_argument("--size", type=int, default=320, help="of the cube; an even number")
    parser.add_argument(
        "--methods", nargs="+", default=METHODS, help="each an algorithm and options, in quotes"
    )
    parser.add_argument(
        "--phantoms", nargs="+", default=["shepp-logan", "grains"], choices=["shepp-logan", "grains"]
    )
    arguments = parser.parse_args()
    size, worst = arguments.size, 0.0
    with tempfile.TemporaryDirectory() as folder:
        scan, grains_file = Path(folder, "scan.h5"), Path(folder, "grains.txt")
        grains_file.write_text(grains("whole", size))
        for name, phantom, noise in itertools.product(
            arguments.scans, arguments.phantoms, ("", "--photons 1e4")
        ):
            words = (
                f"--size {size} {size} {size} {scans_of(size)[name]} {noise} --overwrite --phantom".split()
            )
            source = grains_file if phantom == "grains" else phantom
            subprocess.run(
                [arguments.strata, "simulate", "-o", scan, *words, source], capture_output=True, check=True
            )
            for method in arguments.methods:
                kernel, error, multiple = compare(arguments.strata, scan, method)
                worst = max(worst, multiple)
                case = f"{name}, {phantom}, {'noisy' if noise else 'exact'}, {method}"
                print(f"{case:<62} {kernel:<14} {multiple:.3f} times {error:.4f}", flush=True)
    if worst > WORST_MULTIPLE:
        raise SystemExit(f"the error of auto is up to {worst:.3f} times that of fast")


if __name__ == "__main__":
    main()
