"""Whole scans: loading them, and reconstructing them."""

import os
from typing import Any, NamedTuple

import numpy as np

from strata import _core
from strata._support import (
    Array,
    Communicator,
    Floats,
    Path,
    Result,
    Setting,
    agreed,
    context,
    scan_and_words,
    words_of,
)


class Scan(NamedTuple):
    """A corrected scan and its geometry, as `load_scan` returns them.

    Attributes
    ----------
    projections : float32 NumPy array of shape (views, rows, columns)
        The line integrals, -log(transmission), which have no unit.
    geometry : dict
        Keywords that describe `projections`, after any cropping and binning, to the other calls. They include
        `angles` (degrees, of shape (views,)) or `vectors` (mm, of shape (views, 12)). If the axis was
        searched for, `found_axis` takes the place of `center`, and holds the centre (a column), the
        detector's roll (degrees) and the number of columns.
    """

    projections: Floats
    geometry: dict[str, Any]


class Slab(NamedTuple):
    """One rank's part of a volume, as `reconstruct_slab` returns it.

    Attributes
    ----------
    values : float32 array of shape (slices, ny, nx)
        The attenuation in 1/mm, or in 1/pixel if the pixel size is unknown.
    slices : slice
        Where `values` lie along the first axis of the whole volume.
    volume_shape : (int, int, int)
        The whole volume's (nz, ny, nx).
    """

    values: Array
    slices: slice
    volume_shape: tuple[int, ...]


def load_scan(
    path: Path, /, *, comm: Communicator | None = None, device: int | None = None, **settings: Setting
) -> Scan:
    """Reads a scan, and corrects it to line integrals.

    If neither the file nor `settings` gives a centre of rotation, the call searches for the axis as
    `reconstruct` does.

    Parameters
    ----------
    path : str or os.PathLike
        A scan in any format that `strata recon` reads.
    comm : mpi4py.MPI.Comm, optional
        The ranks that share the work. Each makes the same call with the whole input, and receives the whole
        result. Without it, MPI is not used.
    device : int, optional
        The number of the GPU to use. The default is the GPU that holds the arrays, or else the current CUDA
        device, or with several ranks, one GPU for each.
    **settings
        The options of `strata recon` in the groups Reading, Corrections and Geometry, such as `bin=2`,
        `rows=slice(100, 200)` or `rings="all"`; and `backend`, `memory`, `transport` and `peer_timeout`.

    Returns
    -------
    scan : Scan
        The line integrals as `projections`, of shape (views, rows, columns), and the keywords that describe
        them as `geometry`.
    """
    with agreed(comm):
        source, words = os.fsencode(path), words_of(settings)
    result = Result()
    _, geometry = _core.load_scan(source, result, words, context(comm, device))
    for key, shape in (("angles", (-1,)), ("vectors", (-1, 12))):
        if key in geometry:
            geometry[key] = np.reshape(geometry[key], shape)
    return Scan(result.array, geometry)


def reconstruct(
    projections: Array | Path,
    /,
    *,
    out: Array = None,
    comm: Communicator | None = None,
    device: int | None = None,
    **settings: Setting,
) -> Array:
    """Reconstructs a volume from an array of projections or from a scan's file, as `strata recon` does.

    Parameters
    ----------
    projections : array of shape (views, rows, columns), str or os.PathLike
        A NumPy, PyTorch, CuPy or other DLPack array, or the path of a scan. Integers are taken as counts, and
        floats without `flats` as line integrals, unless `values` says otherwise.
    out : array of shape (nz, ny, nx), optional
        A contiguous float32 array that receives the result. It may overlap an input, at the cost of a copy of
        the volume in host memory.
    comm : mpi4py.MPI.Comm, optional
        The ranks that share the work. Each makes the same call with the whole input, and receives the whole
        result. Without it, MPI is not used.
    device : int, optional
        The number of the GPU to use. The default is the GPU that holds the arrays, or else the current CUDA
        device, or with several ranks, one GPU for each.
    **settings
        The options of `strata recon` in the groups Choosing, Reading, Corrections, Geometry, Alignment, Grid,
        Solver and Running, except `overwrite` and `trace`. The most used ones are listed below.

    Other Parameters
    ----------------
    auto : bool
        Chooses the corrections, the alignment and the method from the data. Other keywords override that.
    angles : array of shape (views,), or str
        The angle of each view in degrees, a file of angles, or "FIRST:LAST". An array of projections needs
        either `angles` or `vectors`.
    vectors : array of shape (views, 12), or str
        For any geometry: each view's source or ray direction, detector centre, column step and row step, in
        mm. Give `geometry="parallel"` or `geometry="cone"` with it.
    center : float or "auto"
        The column, from 0, onto which the axis projects. The default is the file's, or else a search.
    align : {"shifts", "rigid"}
        Finds each view's shifts from the data first; "rigid" also finds its roll and its angle.
    calibrate : bool
        Finds the centre, the detector's roll and the other constants of the orbit from the data first.
    shifts : array of shape (views, 2) or (views, 4), or str
        The columns and the rows by which each image lies off, as `align` returns them.
    pixel_size : float
        The detector's pixel size in mm. If it is unknown, all lengths are in pixels.
    sod, sdd : float
        For a cone beam, the distances in mm from the source to the axis and to the detector.
    flats, darks : array of shape (frames, rows, columns) or (rows, columns), or str
        The flat-field and dark-field images, in counts. The default is the file's own.
    size : (int, int, int)
        The numbers of voxels (nx, ny, nz), which is the reverse of the result's shape. The default covers the
        scanned field.
    voxel_size : float
        The edge of a voxel in mm. The default is the pixel size divided by the magnification.
    algorithm : {"sirt", "os-sart", "cgls", "mlem", "tv", "mbir", "fbp"}
        The method. The default is "sirt", and "fbp" is FDK for a cone beam.
    projector : {"fast", "matched", "rotate", "fourier", "auto"}
        The numerical model. "auto" takes the fastest that suits the scan. The default depends on the method.
    iterations : int
        The largest number of iterations. The default depends on the method, and is 100 for "sirt".
    min, max : float
        Bounds on the attenuation, in 1/mm. By default there are none.

    Returns
    -------
    volume : float32 array of shape (nz, ny, nx)
        The attenuation in 1/mm, or in 1/pixel if the pixel size is unknown. It is `out` if that is given.
        Otherwise it is a NumPy array, or a PyTorch or CuPy array on the same device if `projections` is one.
    """
    with agreed(comm):
        source, words = scan_and_words(projections, settings)
        result = Result(out, None if isinstance(source, bytes) else source)
    _core.reconstruct(source, result, words, context(comm, device))
    return result.array


def reconstruct_slab(
    views: Array | Path,
    /,
    *,
    out: Array = None,
    comm: Communicator | None = None,
    device: int | None = None,
    **settings: Setting,
) -> Slab:
    """Reconstructs a volume over ranks that each give some of the views, and get some of the slices.

    Parameters
    ----------
    views : array of shape (views, rows, columns), str or os.PathLike
        This rank's views, one or more. The scan is rank 0's views, followed by rank 1's, and so on. If it is
        the path of a scan, each rank reads only its own part.
    out : array of shape (slices, ny, nx), optional
        A contiguous float32 array that receives this rank's slices. Of nz slices, rank r of P gets those from
        `r * nz // P` up to `(r + 1) * nz // P`.
    comm : mpi4py.MPI.Comm, optional
        The ranks that share the work. Without it, MPI is not used, and the slab is the whole volume.
    device : int, optional
        The number of the GPU to use. The default is the GPU that holds the arrays, or else the current CUDA
        device, or with several ranks, one GPU for each.
    **settings
        As for `reconstruct`, and the same on every rank. `angles` or `vectors` describe the whole scan.

    Returns
    -------
    slab : Slab
        This rank's slices as `values`, of shape (slices, ny, nx), and their place in the volume.
    """
    with agreed(comm):
        source, words = scan_and_words(views, settings, "`views`")
        result = Result(out, None if isinstance(source, bytes) else source)
    shape, first, end = _core.reconstruct_slab(source, result, words, context(comm, device))
    return Slab(result.array, slice(first, end), tuple(shape))
