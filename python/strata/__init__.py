"""Tomography reconstruction on CPUs and GPUs.

A scan is an array of shape (views, rows, columns), and a volume has the shape (nz, ny, nx). The rotation axis
is z. Lengths are in mm, angles in degrees and attenuation in 1/mm. If a scan has no pixel size, every length
is in detector pixels instead.

Most keywords are options of the `strata` command, with `_` in place of `-`, and `None` selects an option's
default. `strata recon --help` lists the options and their defaults, in the groups that the docstrings name.

Bad input raises `InputError`, and a failure while running raises `RuntimeError`. Warnings go through the
`warnings` module, and the rest of the log goes to the logger "strata".
"""

from strata._align import Alignment, Estimate, align
from strata._core import version as __version__
from strata._filters import ShellCorrelation, fft, filter, fsc, ifft
from strata._projectors import LiveBackProjector, Projector
from strata._reconstruct import Scan, Slab, load_scan, reconstruct, reconstruct_slab
from strata._support import InputError

__all__ = [
    "Alignment",
    "Estimate",
    "InputError",
    "LiveBackProjector",
    "Projector",
    "Scan",
    "ShellCorrelation",
    "Slab",
    "__version__",
    "align",
    "fft",
    "filter",
    "fsc",
    "ifft",
    "load_scan",
    "reconstruct",
    "reconstruct_slab",
]
