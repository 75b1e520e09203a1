"""Tomography reconstruction on CPUs and GPUs.

Scans are [view][row][column] and volumes [z][y][x]. Lengths are in mm, and angles in degrees. With an mpi4py
communicator as `comm`, every rank makes the same call with the same data, and gets the whole result. `device`
is the number of a GPU. The log goes to the logger "strata".
"""

from strata._core import version as __version__
from strata._filters import ShellCorrelation, fft, filter, fsc, ifft
from strata._projectors import LiveBackProjector, Projector
from strata._reconstruct import Scan, load_scan, reconstruct
from strata._support import InputError

__all__ = [
    "InputError",
    "LiveBackProjector",
    "Projector",
    "Scan",
    "ShellCorrelation",
    "__version__",
    "fft",
    "filter",
    "fsc",
    "ifft",
    "load_scan",
    "reconstruct",
]
