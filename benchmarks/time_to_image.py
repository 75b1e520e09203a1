#!/usr/bin/env python3
"""Error and time of each method on a noisy scan with few views, beside ASTRA and MBIRJAX.

Error is relative L2 against the true volume. Times leave out files; Strata's include its weights and set-up,
and ASTRA's do not. A peer that cannot be imported is left out.
"""

import argparse
import importlib
import importlib.util
import itertools
import subprocess
import tempfile
import time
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
    "mbir --min 0",
]
ASTRA_ITERATIONS = 200
ITERATIONS_BETWEEN_ERRORS = 10


def relative_error(volume: Array, truth: Array) -> float:
    squares = [(float(((a - b) ** 2).sum()), float((b**2).sum())) for a, b in zip(volume, truth, strict=True)]
    difference, norm = np.sum(squares, axis=0)
    return float(np.sqrt(difference / norm))


def line_integrals(scan: Path) -> Array:
    with h5py.File(scan) as file:
        counts, flat = file["exchange/data"][()], float(file["exchange/data_white"][0, 0, 0])
    return np.asarray(-np.log(np.maximum(counts, 0.5) / flat), np.float32)


def mbirjax_by_default(scan: Path, truth: Array) -> Record:
    """Its default run, kept non-negative, with host arrays. The first of two runs compiles it."""
    mbirjax = importlib.import_module("mbirjax")
    sinogram, size = line_integrals(scan), len(truth)
    angles = np.linspace(0, 2 * np.pi, len(sinogram), endpoint=False)
    model = mbirjax.ConeBeamModel(
        sinogram.shape, angles, source_detector_dist=6 * size, source_iso_dist=3 * size
    )
    model.set_params(delta_det_channel=2, delta_det_row=2, delta_voxel=1, recon_shape=truth.shape)
    model.set_params(positivity_flag=True, verbose=0)
    for _ in range(2):
        start = time.perf_counter()
        volume = np.asarray(model.recon(sinogram, logfile_path=None, print_logs=False)[0])
        seconds = time.perf_counter() - start
    # Its axes lie otherwise, so the turn or mirror image that is nearest to the truth counts.
    slices = np.moveaxis(volume, 2, 0)
    placed = [
        np.rot90(slices[:, ::sense], turns, (1, 2)) for sense, turns in itertools.product((1, -1), range(4))
    ]
    nearest = min(placed, key=lambda candidate: relative_error(candidate[::16], truth[::16]))
    return {"name": "MBIRJAX", "error": relative_error(nearest, truth), "seconds": seconds}


def astra_at_its_best(scan: Path, truth: Array) -> Record:
    """Its lowest error, and the time of just the iterations that lead to it."""
    astra = importlib.import_module("astra")
    with h5py.File(scan) as file:
        vectors = file["geometry/vectors"][()]
    sinogram = np.ascontiguousarray(line_integrals(scan).swapaxes(0, 1))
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


def describe(record: Record) -> str:
    return f"{record['name']:<60} error {record['error']:.4f} in {record['seconds']:6.3f} s"


def draw(records: list[Record], white: float, path: Path) -> None:
    rows = (len(records) + 2) // 3
    figure, panels = plt.subplots(rows, 3, figsize=(10.5, 3.8 * rows), layout="constrained")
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
    parser.add_argument(
        "--parallel",
        action="store_true",
        help="a parallel beam, twice as wide and an eighth as high; no peers",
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

    def has_peer(name: str) -> bool:
        return not arguments.parallel and importlib.util.find_spec(name) is not None

    records = []
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        scan, output = Path(folder, "scan.h5"), Path(folder, "volume.h5")
        orbit = f"--size {size} {size} {size} --views {size // 4}"
        orbit += f" --sod {3 * size} --sdd {6 * size} --pixel-size 2"
        if arguments.parallel:
            orbit = f"--size {2 * size} {2 * size} {size // 8} --views {3 * size // 4}"
        strata(f"simulate {orbit} --photons {arguments.photons} -o", scan)
        with h5py.File(scan) as file:
            truth = file["phantom/data"][()]
        peer = astra_at_its_best(scan, truth) if has_peer("astra") else None
        if peer:
            print(describe(peer), flush=True)
        for name in arguments.settings:
            strata(f"recon --overwrite --algorithm {name} -o", output, scan)
            with h5py.File(output) as file:
                volume, seconds = file["exchange/data"][()], file["process"].attrs["seconds_solving"]
            error = relative_error(volume, truth)
            records.append(
                {"name": name, "error": error, "seconds": seconds, "slice": volume[len(volume) // 2].copy()}
            )
            beside = f": {error / peer['error'] - 1:+.1%}, {peer['seconds'] / seconds:.1f}x" if peer else ""
            print(describe(records[-1]) + beside, flush=True)
        if arguments.picture:
            draw(records, 0.45 * float(truth.max()), arguments.picture)
        # JAX keeps most of the GPU's memory, so it comes last.
        if has_peer("mbirjax"):
            print(describe(mbirjax_by_default(scan, truth)), flush=True)


if __name__ == "__main__":
    main()
