#!/usr/bin/env python3
"""Error and time of each method on a noisy cone scan with few views, beside ASTRA's non-negative SIRT.

Error is relative L2 against the true volume. Times leave out files; Strata's include its weights and set-up,
and ASTRA's do not. Without an importable ASTRA, only Strata's figures are printed.
"""

import argparse
import importlib
import importlib.util
import subprocess
import tempfile
from pathlib import Path

import h5py
import matplotlib.pyplot as plt
import numpy as np
from side_by_side import Array, Record, link_to_astra, time_algorithm

SETTINGS = [
    "fbp --filter hann",
    "cgls --iterations 10",
    "mlem --subsets 8",
    "sirt --min 0 --iterations 200",
    "os-sart --min 0 --momentum",
    "tv --min 0",
]
ASTRA_ITERATIONS = 200
ITERATIONS_BETWEEN_ERRORS = 10


def relative_error(volume: Array, truth: Array) -> float:
    squares = [(float(((a - b) ** 2).sum()), float((b**2).sum())) for a, b in zip(volume, truth, strict=True)]
    difference, norm = np.sum(squares, axis=0)
    return float(np.sqrt(difference / norm))


def astra_at_its_best(scan: Path, truth: Array) -> Record:
    """Its lowest error, and the time of just the iterations that lead to it."""
    astra = importlib.import_module("astra")
    with h5py.File(scan) as file:
        counts, flat = file["exchange/data"][()], float(file["exchange/data_white"][0, 0, 0])
        vectors = file["geometry/vectors"][()]
    sinogram = np.ascontiguousarray(-np.log(np.maximum(counts, 0.5) / flat).swapaxes(0, 1))
    volume = np.zeros_like(truth)
    problem = {"size": truth.shape[::-1], "voxel_size": 1, "geometry": "cone"}
    config = {"type": "SIRT3D_CUDA", "option": {"MinConstraint": 0}}
    config |= link_to_astra(astra, problem, sinogram, volume, vectors)
    algorithm = astra.algorithm.create(config)
    errors = {}
    for done in range(ITERATIONS_BETWEEN_ERRORS, ASTRA_ITERATIONS + 1, ITERATIONS_BETWEEN_ERRORS):
        astra.algorithm.run(algorithm, ITERATIONS_BETWEEN_ERRORS)
        errors[done] = relative_error(volume, truth)
    astra.algorithm.delete(algorithm)
    error, iterations = min((error, done) for done, error in errors.items())
    seconds = iterations * time_algorithm(astra, config, 2 * ITERATIONS_BETWEEN_ERRORS)
    return {"name": f"ASTRA's SIRT, {iterations} iterations", "error": error, "seconds": seconds}


def draw(records: list[Record], white: float, path: Path) -> None:
    figure, panels = plt.subplots((len(records) + 2) // 3, 3, figsize=(10.5, 7.6), layout="constrained")
    for panel in panels.flat:
        panel.axis("off")
    for panel, record in zip(panels.flat, records, strict=False):
        panel.imshow(record["slice"], cmap="gray", vmin=0, vmax=white, origin="lower")
        panel.set_title(f"{record['name']}\nerror {record['error']:.3f} in {record['seconds']:.2f} s", size=9)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "settings", nargs="*", default=SETTINGS, help="each an algorithm and options, in quotes"
    )
    parser.add_argument("--strata", default="build/bin/strata", help="the program")
    parser.add_argument(
        "--size", type=int, default=512, help="of the cube, which gets a quarter as many views"
    )
    parser.add_argument("--photons", default="1e4", help="a pixel, in the open beam")
    parser.add_argument("--scratch", help="a folder for a scan and a volume")
    parser.add_argument("--picture", type=Path, help="draw a slice of each volume here")
    arguments = parser.parse_args()
    size = arguments.size

    def strata(words: str, *paths: object) -> None:
        subprocess.run(
            [arguments.strata, *words.split(), *map(str, paths)], stdout=subprocess.DEVNULL, check=True
        )

    records = []
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        scan, output = Path(folder, "scan.h5"), Path(folder, "volume.h5")
        orbit = f"--sod {3 * size} --sdd {6 * size} --pixel-size 2 --views {size // 4}"
        strata(f"simulate --size {size} {size} {size} {orbit} --photons {arguments.photons} -o", scan)
        with h5py.File(scan) as file:
            truth = file["phantom/data"][()]
        peer = astra_at_its_best(scan, truth) if importlib.util.find_spec("astra") else None
        if peer:
            print(f"{peer['name']:<60} error {peer['error']:.4f} in {peer['seconds']:6.3f} s", flush=True)
        for name in arguments.settings:
            strata(f"recon --overwrite --algorithm {name} -o", output, scan)
            with h5py.File(output) as file:
                volume, seconds = file["exchange/data"][()], file["process"].attrs["seconds_solving"]
            error = relative_error(volume, truth)
            records.append(
                {"name": name, "error": error, "seconds": seconds, "slice": volume[size // 2].copy()}
            )
            beside = f": {error / peer['error'] - 1:+.1%}, {peer['seconds'] / seconds:.1f}x" if peer else ""
            print(f"{name:<60} error {error:.4f} in {seconds:6.3f} s{beside}", flush=True)
    if arguments.picture:
        draw(records, 0.45 * float(truth.max()), arguments.picture)


if __name__ == "__main__":
    main()
