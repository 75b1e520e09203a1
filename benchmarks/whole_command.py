#!/usr/bin/env python3
"""Times all of `strata recon --algorithm fbp`, from file to file.

formats  parallel-2048 from each kind of scan and to each kind of output, against a contiguous scan to HDF5
large    2048^3 voxels from 1,500 views within 16 GiB, against writing as many bytes and nothing else
batch    50 small scans in one command, against a lone run

The scans are noisy 16-bit counts of a cylinder, whose attenuation the volumes must show.
"""

import argparse
import json
import mmap
import os
import shutil
import statistics
import subprocess
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

LINE_INTEGRAL, FLAT, DARK = 1.6, 50000, 100
DIFFERENT_FRAMES = 16

# Each has a scan, an output, and further options.
CASES = {
    "contiguous to HDF5": ("plain.h5", "v.h5", ""),
    "gzip": ("gzip.h5", "v.h5", ""),
    "gzip, in blocks of 2 GiB": ("gzip.h5", "v.h5", "--memory 2GiB"),
    "to Zarr": ("plain.h5", "v.zarr", ""),
    "to sharded Zarr": ("plain.h5", "v.zarr", "--sharded"),
    "to one TIFF file": ("plain.h5", "v.tif", ""),
    "to a TIFF folder": ("plain.h5", "v/", ""),
    "to a TIFF folder of 16 bits": ("plain.h5", "v/", "--bits 16"),
    "to MRC": ("plain.h5", "v.mrc", ""),
    "to halves in HDF5": ("plain.h5", "v.h5", "--half"),
    "to Zstandard in HDF5": ("plain.h5", "v.h5", "--compress zstd"),
    "to Blosc in Zarr, 16 bits": ("plain.h5", "v.zarr", "--compress blosc --bits 16"),
}


def noisy_frames(rows: int, columns: int, seed: int) -> list[NDArray[np.uint16]]:
    across = (np.arange(columns) - (columns - 1) / 2) / (0.4 * columns)
    light = (FLAT - DARK) * np.exp(-LINE_INTEGRAL * np.sqrt(np.maximum(1 - across**2, 0)))

    def draw(number: int) -> NDArray[np.uint16]:
        return (DARK + np.random.default_rng([seed, number]).poisson(light, (rows, columns))).astype(
            np.uint16
        )

    with ThreadPoolExecutor() as pool:
        return list(pool.map(draw, range(DIFFERENT_FRAMES)))


def write_scan(path: Path, views: int, rows: int, columns: int, gzip: bool = False, seed: int = 0) -> None:
    frames = noisy_frames(rows, columns, seed)
    packed = [zlib.compress(frame.tobytes(), 4) for frame in frames] if gzip else []
    storage = {"chunks": (1, rows, columns), "compression": "gzip"} if gzip else {}
    with h5py.File(path, "w") as file:
        data = file.create_dataset("exchange/data", (views, rows, columns), np.uint16, **storage)
        for view, number in enumerate(np.random.default_rng(seed).integers(DIFFERENT_FRAMES, size=views)):
            if gzip:
                data.id.write_direct_chunk((view, 0, 0), packed[number])
            else:
                data[view] = frames[number]
        file["exchange/data_white"] = np.full((10, rows, columns), FLAT, np.uint16)
        file["exchange/data_dark"] = np.full((10, rows, columns), DARK, np.uint16)
        file["exchange/theta"] = np.arange(views) * 180 / views


def require_cylinder(volume: Path, columns: int) -> None:
    with h5py.File(volume) as file:
        data = file["exchange/data"]
        side = data.shape[1]
        inside = data[:: max(len(data) // 16, 1), side // 3 : -side // 3, side // 3 : -side // 3].astype(
            float
        )
    if not np.allclose(inside.mean(axis=(1, 2)), LINE_INTEGRAL / (0.8 * columns), rtol=0.01):
        raise SystemExit(f"{volume} is wrong")


class Runner:
    def __init__(self, strata: str, folder: Path, runs: int) -> None:
        self.strata, self.folder, self.runs = strata, folder, runs
        self.outputs = folder / "out"
        self.log = ""

    def run(self, *words: object) -> float:
        start = time.perf_counter()
        done = subprocess.run([self.strata, *map(str, words)], stdout=subprocess.PIPE, text=True, check=True)
        self.log = done.stdout
        return time.perf_counter() - start

    def recon(self, scan: str, output: str, options: str = "") -> float:
        """The median of the runs. The last one's output stays until the next call."""
        seconds = []
        for _ in range(self.runs):
            shutil.rmtree(self.outputs, ignore_errors=True)
            self.outputs.mkdir()
            seconds.append(
                self.run(
                    "recon",
                    self.folder / scan,
                    "-o",
                    f"{self.outputs}/{output}",
                    "--algorithm",
                    "fbp",
                    *options.split(),
                )
            )
        return statistics.median(seconds)

    def line(self, label: str) -> str:
        return next(text for text in self.log.splitlines() if text.startswith(label))


def time_formats(runner: Runner) -> None:
    shape = (1536, 256, 2048)
    write_scan(runner.folder / "plain.h5", *shape)
    write_scan(runner.folder / "gzip.h5", *shape, gzip=True)
    runner.recon(*next(iter(CASES.values())))  # the first run on a machine is slower
    times = []
    for name, (scan, output, options) in CASES.items():
        times.append(runner.recon(scan, output, options))
        print(
            f"{name:<28} {times[-1]:5.2f} s {times[-1] / times[0]:5.2f}x  {runner.line('Time')}", flush=True
        )
        volume = runner.outputs / output
        if output != "v.h5" or "--compress" in options:
            volume = runner.outputs / "small.h5"
            runner.run("filter", runner.outputs / output, "-o", volume, "--bin", 8)
        require_cylinder(volume, shape[2])


def write_alone(path: Path, size: int, threads: int) -> float:
    """With several threads, it allocates the pages and fills them through a mapping, as Strata does."""
    piece = np.ones(1 << 22, np.uint8)
    start = time.perf_counter()
    with path.open("w+b", buffering=0) as file:
        if threads == 1:
            for _ in range(size // len(piece)):
                file.write(piece.data)
        else:
            os.posix_fallocate(file.fileno(), 0, size)
            with mmap.mmap(file.fileno(), size) as mapping, ThreadPoolExecutor(threads) as pool:
                pieces = np.frombuffer(mapping, np.uint8).reshape(-1, len(piece))
                list(pool.map(lambda target: np.copyto(target, piece), pieces))
                del pieces
        os.fsync(file.fileno())
    seconds = time.perf_counter() - start
    path.unlink()
    return seconds


def time_large(runner: Runner) -> None:
    side = 2048
    write_scan(runner.folder / "large.h5", 1500, side, side)
    alone = {
        threads: write_alone(runner.folder / "alone", 4 * side**3, threads)
        for threads in (1, os.cpu_count() or 2)
    }
    seconds = runner.recon("large.h5", "v.h5", "--memory 16GiB")
    require_cylinder(runner.outputs / "v.h5", side)
    print(f"2048^3: {seconds:.2f} s", runner.line("Time"), runner.line("Peak memory"), sep="\n")
    for threads, writing in alone.items():
        print(f"writing alone on {threads} threads: {writing:.2f} s, so {seconds / writing:.2f}x", flush=True)


def time_batch(runner: Runner) -> None:
    scans, shape = 50, (360, 64, 256)
    for number in range(scans):
        write_scan(runner.folder / f"s{number}.h5", *shape, seed=number)
    lone = runner.recon(f"s{scans - 1}.h5", "v.h5")
    with h5py.File(runner.outputs / "v.h5") as file:
        expected = file["exchange/data"][()]
    whole = runner.recon("s*.h5", "{name}.h5")
    with h5py.File(runner.outputs / f"s{scans - 1}.h5") as file:
        if not np.array_equal(file["exchange/data"], expected):
            raise SystemExit("the batch's last volume differs from the lone run's")
    slowest = max(
        row["seconds"]
        for row in json.loads((runner.outputs / "strata-summary.json").read_text())["scans"][1:]
    )
    each = (whole - lone) / (scans - 1)
    print(f"a lone run: {lone:.3f} s; {scans} scans: {whole:.2f} s")
    print(
        f"each after the first: {each:.3f} s, {each / lone:.2f}x; the slowest {slowest / lone:.2f}x",
        flush=True,
    )


def main() -> None:
    parts = {"formats": time_formats, "large": time_large, "batch": time_batch}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of {', '.join(parts)}")
    parser.add_argument("--strata", default="build/bin/strata", help="the program")
    parser.add_argument("--scratch", default="/dev/shm", help="a folder for 50 GB")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.parts:
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
            parts[name](Runner(arguments.strata, Path(folder), arguments.runs))


if __name__ == "__main__":
    main()
