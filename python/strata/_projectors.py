"""Projectors that keep their memory from call to call."""

from collections.abc import Sequence
from typing import Any

from strata import _core
from strata._support import (
    Array,
    Communicator,
    InputError,
    Result,
    Setting,
    agreed,
    as_floats,
    as_frames,
    context,
    unmasked,
    words_of,
)


def numbers(values: Sequence[Any], kind: type, count: int, name: str) -> Any:
    if len(values) != count:
        raise InputError(f"`{name}` has {len(values)} numbers. Give {count}")
    return tuple(kind(value) for value in unmasked(values, f"`{name}`"))


class OnGrid:
    """The attributes that both projectors have: the shape of the scan, and the voxel grid."""

    def __init__(self, scan_shape: Sequence[int], grid: tuple[list[int], dict[str, Any]]) -> None:
        self.scan_shape: tuple[int, ...] = tuple(scan_shape)
        """Views, rows and columns."""
        self.volume_shape: tuple[int, ...] = tuple(grid[0])
        """Voxels along z, y and x."""
        self.voxel_size: float = grid[1]["voxel_size"]
        self.origin: tuple[float, ...] = tuple(grid[1]["origin"])
        """The grid's centre, as x, y, z."""


class Projector(OnGrid):
    """Forward projection and back-projection for one geometry, planned once for all calls.

    With `projector="matched"` or `"fourier"`, each of the two is the exact transpose of the other. Lengths
    are in mm, or in pixels if there is no `pixel_size`.

    Parameters
    ----------
    scan_shape : (int, int, int)
        The numbers of views, detector rows and detector columns.
    comm : mpi4py.MPI.Comm, optional
        The ranks that share the work. Each makes the same call with the whole input, and receives the whole
        result. Without it, MPI is not used.
    device : int, optional
        The number of the GPU to use. The default is the current CUDA device, or with several ranks, one GPU
        for each.
    **settings
        The options of `strata recon` in the groups Geometry and Running, except `reverse`, `overwrite` and
        `trace`, and those for the grid and the projector that are named here.

        Geometry: `angles` (degrees, of shape (views,)) or `vectors` (mm, of shape (views, 12)) is required.
        `center` is the column, from 0, onto which the axis projects, and must be a number. `pixel_size`,
        `sod` and `sdd` are in mm. `**scan.geometry` from `load_scan` gives all of the geometry.

        Grid: `size` (nx, ny, nz), `voxel_size` (mm) and `origin` (x, y, z in mm).

        Projector: `projector` ("fast", "matched", "rotate", "fourier" or "auto"), `interpolation` and
        `precision`.

    Attributes
    ----------
    scan_shape : tuple of int
        The numbers of views, detector rows and detector columns.
    volume_shape : tuple of int
        The numbers of voxels along z, y and x.
    voxel_size : float
        The edge of a voxel, in mm.
    origin : tuple of float
        The position (x, y, z) of the grid's centre, in mm.
    """

    def __init__(
        self,
        scan_shape: Sequence[int],
        /,
        *,
        comm: Communicator | None = None,
        device: int | None = None,
        **settings: Setting,
    ) -> None:
        with agreed(comm):
            shape, words = numbers(scan_shape, int, 3, "scan_shape"), words_of(settings)
        self._comm = comm
        self._pair = _core.ProjectorPair(shape, words, context(comm, device))
        super().__init__(shape, self._pair.grid())

    def forward(self, volume: Array, /, *, out: Array = None) -> Array:
        """Computes the line integrals of a volume, A x.

        Parameters
        ----------
        volume : array of shape `volume_shape`
            The attenuation in 1/mm. Every value must be finite.
        out : array of shape `scan_shape`, optional
            A contiguous float32 array that receives the result.

        Returns
        -------
        projections : float32 array of shape `scan_shape`
            The line integrals. It is `out` if that is given. Otherwise it is a NumPy array, or a PyTorch or
            CuPy array on the same device if `volume` is one.
        """
        with agreed(self._comm):
            volume = as_floats(volume, "`volume`")
        result = Result(out, volume)
        self._pair.forward(volume, result)
        return result.array

    def back(self, projections: Array, /, *, out: Array = None) -> Array:
        """Back-projects a scan without filtering it, A^T b.

        Parameters
        ----------
        projections : array of shape `scan_shape`
            A value for each ray, such as a line integral or a residual. Every value must be finite.
        out : array of shape `volume_shape`, optional
            A contiguous float32 array that receives the result.

        Returns
        -------
        volume : float32 array of shape `volume_shape`
            The back-projection, in the unit of `projections` times mm. It is `out` if that is given.
            Otherwise it is a NumPy array, or a PyTorch or CuPy array on the same device if `projections` is
            one.
        """
        with agreed(self._comm):
            projections = as_floats(projections, "`projections`")
        result = Result(out, projections)
        self._pair.back(projections, result)
        return result.array


class LiveBackProjector(OnGrid):
    """Keeps the views of a scan as they arrive, and back-projects those that have arrived.

    The views stay on the GPU, or in host memory with the CPU back end, until the object is deleted. The
    object runs on one rank. Lengths are in mm, or in pixels if there is no `pixel_size`.

    Parameters
    ----------
    scan : (int, int, int), or array of shape (views, rows, columns)
        The scan's shape, to begin with no views, or all of its line integrals.
    device : int, optional
        The number of the GPU to use. The default is the GPU that holds `scan`, or else the current CUDA
        device.
    **settings
        The options of `strata recon` in the group Geometry, except `reverse`; `precision` and `backend`; and
        those for the grid and the filter that are named here.

        Geometry: `angles` (degrees, of shape (views,)) or `vectors` (mm, of shape (views, 12)) is required.
        `center` is the column, from 0, onto which the axis projects, and must be a number. `pixel_size`,
        `sod` and `sdd` are in mm. `**scan.geometry` from `load_scan` gives all of the geometry.

        Grid: `size` (nx, ny, nz), `voxel_size` (mm) and `origin` (x, y, z in mm).

        Filter: with `filter="ramp"` or another window, each view is weighted and filtered as it arrives, so
        that all views together give the volume of FBP or FDK. `edges` and `offset_weights` need `filter`.
        Without it, the result is a plain back-projection.

    Attributes
    ----------
    scan_shape : tuple of int
        The numbers of views, detector rows and detector columns.
    volume_shape : tuple of int
        The numbers of voxels along z, y and x.
    voxel_size : float
        The edge of a voxel, in mm.
    origin : tuple of float
        The position (x, y, z) of the grid's centre, in mm.
    """

    def __init__(
        self, scan: Sequence[int] | Array, /, *, device: int | None = None, **settings: Setting
    ) -> None:
        is_shape = not hasattr(scan, "shape")
        scan = numbers(scan, int, 3, "scan") if is_shape else as_floats(scan, "`scan`")
        self._live = _core.LiveBackProjector(scan, words_of(settings), context(None, device))
        super().__init__(scan if is_shape else scan.shape, self._live.grid())

    def upload(self, first_view: int, views: Array, /) -> None:
        """Stores one view or several consecutive ones, in place of any that were stored under their numbers.

        Parameters
        ----------
        first_view : int
            The number in the scan, from 0, of the first of these views. Views may arrive in any order.
        views : array of shape (rows, columns) or (count, rows, columns)
            Line integrals, on the host or on the object's GPU. Every value must be finite.
        """
        self._live.upload(first_view, as_frames(views, "`views`"))

    def back(self, *, out: Array = None) -> Array:
        """Back-projects the views that have arrived onto the whole grid.

        Parameters
        ----------
        out : array of shape `volume_shape`, optional
            A contiguous float32 array that receives the result. It may be on the object's GPU.

        Returns
        -------
        volume : float32 array of shape `volume_shape`
            `out`, or else a NumPy array. With `filter` it is the attenuation in 1/mm, and without, A^T b.
        """
        result = Result(out)
        self._live.back(result)
        return result.array

    def slice(
        self,
        center: Sequence[float],
        column_step: Sequence[float],
        row_step: Sequence[float],
        shape: Sequence[int],
        *,
        out: Array = None,
    ) -> Array:
        """Back-projects the views that have arrived onto an image in any plane.

        Pixel (r, c) lies at `center + (c - (columns-1)/2) column_step + (r - (rows-1)/2) row_step`. The views
        are back-projected to exactly these points, so the image is not interpolated from voxels.

        Parameters
        ----------
        center : (float, float, float)
            The position (x, y, z) of the image's centre, in mm.
        column_step : (float, float, float)
            The step (x, y, z) from one column of the image to the next, in mm.
        row_step : (float, float, float)
            The step (x, y, z) from one row of the image to the next, in mm.
        shape : (int, int)
            The image's numbers of rows and columns.
        out : array of shape `shape`, optional
            A contiguous float32 array that receives the result. It may be on the object's GPU.

        Returns
        -------
        image : float32 array of shape `shape`
            `out`, or else a NumPy array. Its values have the same unit as those of `back`.
        """
        result = Result(out, axes=2)
        rows, columns = numbers(shape, int, 2, "shape")
        self._live.slice(
            numbers(center, float, 3, "center"),
            numbers(column_step, float, 3, "column_step"),
            numbers(row_step, float, 3, "row_step"),
            rows,
            columns,
            result,
        )
        return result.array
