"""Finding the views' shifts and turns, on scans made of exact line integrals at the true poses."""

import json
import re
import tomllib
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import h5py
import numpy as np
import pytest
from faults import needs_strace
from matplotlib.image import imread
from moving_scans import Instrument, full_turn, grains, half_turn, jitter, rms, take_scan, tilt_range
from support import PROGRAM, attributes, error, read, run_command, write_scan

import strata as library

ALIGN = "align scan.h5 -o geometry.toml --overwrite"
SMALL = Instrument(half_turn(40), 40)


def scan_of(instrument, kind="whole", background=0, **movement):
    """Returns the true poses and volume. The poses leave the object where it is."""
    poses = jitter(len(instrument.angles), **movement)
    poses[:, :2] = instrument.without_movement(poses[:, :2])
    return poses, take_scan(
        PROGRAM, instrument, grains(kind, instrument.size), poses, background, instrument.size
    )


def shift_error(instrument, shifts, poses):
    return rms(instrument.without_movement(np.array(shifts)[:, :2] - poses[:, :2]))


@pytest.mark.parametrize(
    ("instrument", "kind", "background", "pixels", "tolerance"),
    [
        (Instrument(half_turn()), "whole", 0, 3, 0.05),
        (Instrument(full_turn(48), 48, True), "whole", 0, 3, 0.05),
        (Instrument(full_turn(48), 48, orbit={"lamino_angle": 30}), "plate", 0, 3, 0.05),
        (Instrument(tilt_range()), "whole", 0, 3, 0.05),
        (Instrument(half_turn()), "whole", 0, 6.4, 0.05),
        (Instrument(half_turn()), "wide", 0, 6.4, 0.2),
        (Instrument(tilt_range()), "slab", 0.2, 3, 0.1),
    ],
    ids=["parallel", "cone", "laminography", "tilt", "a tenth", "truncated", "slab"],
)
def test_shifts_are_found(each_backend, instrument, kind, background, pixels, tolerance):
    poses, truth = scan_of(instrument, kind, background, pixels=pixels)
    found = each_backend.report(f"{ALIGN} {instrument.options()}")
    assert found["applied"]
    assert shift_error(instrument, found["shifts"], poses) < tolerance
    assert rms(found["shifts"] - poses[:, :2]) < 2 * tolerance  # the object stays where it is
    if kind in ("wide", "slab") or pixels > 3:
        return
    line = "recon scan.h5 --algorithm os-sart --min 0 --iterations 4 --voxel-size 1 --size"
    line += f" {instrument.size}" * 3
    beam = "cone" if instrument.is_cone else "parallel"
    best = error(each_backend.result(f"{line} --vectors true.txt --geometry {beam}"), truth)
    assert error(each_backend.result(f"{line} --config geometry.toml"), truth) < 1.1 * best


@pytest.mark.parametrize(("kind", "centre"), [("whole", None), ("wide", 31.5)])
def test_an_aligned_scan_is_left_alone(strata, kind, centre):
    instrument = Instrument(half_turn(), orbit={"center": centre or 34.2})
    take_scan(PROGRAM, instrument, grains(kind, 64), np.zeros((90, 4)))
    line = f"recon scan.h5 --algorithm fbp {instrument.options(center=centre)}"
    plain = strata.result(line)
    assert np.array_equal(strata.result(f"{line} --align shifts"), plain)
    assert "nothing is changed" in strata.log
    assert not read("out.h5", "process/alignment/shifts").any()


def test_rigid_finds_rolls_and_angles(each_backend):
    instrument = Instrument(full_turn(60), 96)
    poses, truth = scan_of(instrument, degrees=1)
    line = "recon scan.h5 --algorithm os-sart --min 0 --iterations 3 --size 96 96 96 --voxel-size 1"
    volume = each_backend.result(f"{line} {instrument.options()} --align rigid")
    found = read("out.h5", "process/alignment/shifts")
    assert shift_error(instrument, found, poses) < 0.05
    assert rms(found[:, 2] - poses[:, 2]) < 0.15
    assert rms(found[:, 3] - poses[:, 3]) < 0.3
    assert error(volume, truth) < 1.1 * error(each_backend.result(f"{line} --vectors true.txt"), truth)


def test_an_unknown_axis_is_found_whichever_way_it_lies(strata):
    instrument = Instrument(tilt_range(), orbit={"detector_roll": 84})
    poses, _ = scan_of(instrument, "slab", 0.2)
    found = strata.report(ALIGN)
    constants = found["constants"]
    roll = constants["detector_roll"]
    assert abs(roll["value"] - 84) < 2 * roll["uncertainty"] < 0.8
    centre = constants["center_row"]
    shifts = np.add(found["shifts"], [0, centre["value"] - 31.5 if centre["applied"] else 0])
    assert shift_error(instrument, shifts, poses) < 0.2


def test_an_axis_that_may_not_be_turned_draws_a_warning(strata):
    scan_of(Instrument(tilt_range(30), 39, orbit={"detector_roll": 80}))
    assert re.search("rolled by about [78]. degrees.*--calibrate", strata(f"{ALIGN} --center 19"))


def test_little_memory_coarsens_the_fit_with_a_warning(strata):
    poses, _ = scan_of(Instrument(half_turn(40)))
    found = strata.report(f"{ALIGN} --center 31.5 --memory 12MiB")
    assert found["binning"] == 2 and "Raise --memory" in found["warnings"][0]
    assert shift_error(Instrument(half_turn(40)), found["shifts"], poses) < 0.1


def test_vectors_binned_pixels_and_dropped_views_are_aligned_in_the_files_terms(strata):
    instrument = Instrument(half_turn(60), 128)
    poses, _ = scan_of(instrument)
    np.savetxt("nominal.txt", instrument.vectors(0 * poses))
    used = np.arange(60) != 7
    for geometry in ("--vectors nominal.txt", instrument.options()):
        found = strata.report(f"{ALIGN} {geometry} --bin 2 --rows 3:128 --columns 0:124 --drop-views 7")
        assert found["shifts"][7] == [0, 0]
        subset = Instrument(instrument.angles[used], 128)
        assert shift_error(subset, np.array(found["shifts"])[used], poses[used]) < 0.08
        deck = tomllib.loads(Path("geometry.toml").read_text())
        assert deck["drop-views"] == "7" and "bin" not in deck and "rows" not in deck


@pytest.mark.parametrize("rows", ["30:31", "28:32"])
def test_a_few_rows_get_only_column_shifts(strata, rows):
    instrument = Instrument(half_turn())
    poses = jitter(90) * [1, 0, 0, 0]
    take_scan(PROGRAM, instrument, grains("whole", 64), poses)
    found = np.array(strata.report(f"{ALIGN} {instrument.options()} --rows {rows}")["shifts"])
    assert shift_error(instrument, found, poses) < 0.1
    assert not found[:, 1].any()


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_find_the_same_shifts(each_backend, ranks):
    scan_of(SMALL)
    line = f"{ALIGN} --center 19.5 --json"
    alone = json.loads(each_backend(line))["shifts"]
    log = each_backend(f"{line} {each_backend.transport}", ranks)
    shared = json.loads(next(text for text in log.splitlines() if text.startswith("{")))["shifts"]
    assert rms(np.subtract(shared, alone)) < 0.01


def test_more_ranks_than_views(strata):
    scan_of(Instrument(half_turn(3), 24), pixels=1)
    strata(f"{ALIGN} --center 11.5 --calibrate --align rigid", 4)
    assert np.loadtxt("geometry.shifts.txt", skiprows=2).shape[0] == 3


def test_recon_stores_the_alignment_and_its_settings_repeat_the_run(strata):
    poses, _ = scan_of(SMALL)
    volume = strata.result("recon scan.h5 --algorithm fbp --align shifts")
    assert "cpu-slicewise" in strata.log and "warning" not in strata.log
    shifts = read("out.h5", "process/alignment/shifts")
    assert np.array_equal(np.loadtxt("out.shifts.txt", skiprows=2), shifts)
    centre, uncertainty = read("out.h5", "process/alignment/center")
    assert abs(centre - 19.5) < 3 * uncertainty
    assert shift_error(SMALL, shifts + [centre - 19.5, 0], poses) < 0.1
    facts = attributes("out.h5", "process/alignment")
    assert facts["applied"] == 1 and facts["residual_after"] < facts["residual_before"] / 3
    before, after = read("out.h5", "process/alignment/slices")
    assert after.max() > 1.2 * before.max()
    assert imread("out.alignment.png").shape[1] > 1000
    curves = ElementTree.parse("out.shifts.svg").findall("{*}polyline")
    assert [len(curve.get("points").split()) for curve in curves[-2:]] == [40, 40]

    Path("deck.toml").write_bytes(read("out.h5", "process/settings"))
    assert "Matched" not in strata("recon --config deck.toml -o again.h5")
    assert np.array_equal(read("again.h5"), volume)


def test_the_files_beside_the_output_are_not_lost(strata):
    scan_of(SMALL)
    Path("out.shifts.txt").write_text("0 0\n" * 40)
    line = "recon scan.h5 -o out.h5 --align shifts --overwrite"
    strata.refuses(line, "is not a file of shifts that Strata wrote")
    strata.refuses(f"{line} --shifts out.shifts.txt", "out.shifts.txt")
    Path("out.shifts.txt").rename("mine.txt")
    strata("align scan.h5 -o out.toml --center 19.5")
    strata.refuses("recon scan.h5 -o out.h5 --align shifts", "--overwrite")


def test_a_resumed_job_does_not_align_again(strata):
    scan_of(SMALL)
    line = "recon scan.h5 --align shifts --iterations 4 --checkpoint state"
    assert "Matched" in strata(f"{line} -o first.h5 --checkpoint-every 3")
    strata.refuses(f"{line} -o out.h5 --resume --calibrate", "--calibrate is not given there")
    log = strata(f"{line} -o out.h5 --resume", 2)
    assert "resumed after iteration 3" in log and "Matched" not in log
    assert error(read("out.h5"), read("first.h5")) < 1e-5
    assert Path("out.shifts.txt").read_text() == Path("first.shifts.txt").read_text()
    assert "nothing is left to do" in strata(f"{line} -o out.h5 --resume")


@needs_strace
def test_a_compressed_scan_is_read_once(strata):
    scan_of(SMALL)
    # The frames are larger than HDF5's own cache.
    counts = np.kron(read("scan.h5"), np.ones((1, 8, 8), np.uint16)) + np.random.default_rng(0).integers(
        0, 9, (40, 320, 320), np.uint16
    )
    flats = np.full((1, 320, 320), 10_000, np.uint16)
    write_scan("big.h5", counts, SMALL.angles, flats, chunks=(1, 320, 320), compression="gzip")
    size = Path("big.h5").stat().st_size
    line = "recon big.h5 -o out.h5 --align shifts --bin 8 --algorithm fbp"
    tracer = ["strace", "--follow-forks", "--output=calls", "--trace=read,pread64", "--trace-path=big.h5"]
    assert run_command([*tracer, *strata.command(line)]).returncode == 0
    lengths = re.findall(r"= (\d+)$", Path("calls").read_text(), re.MULTILINE)
    assert 0.9 * size < sum(map(int, lengths)) < 1.3 * size


def test_the_library_has_the_same_calls(each_backend):
    poses, _ = scan_of(SMALL)
    scan = library.load_scan("scan.h5", center=19.5)
    keywords = {**scan.geometry, "backend": each_backend.backend}
    found = library.align(scan.projections, **keywords)
    assert found.applied and found.residuals[1] < found.residuals[0] / 3
    assert found.slices.shape[0] == 2
    assert shift_error(SMALL, found.geometry["shifts"], poses) < 0.1
    volume = library.reconstruct(scan.projections, **(keywords | found.geometry), algorithm="fbp")
    assert (
        error(library.reconstruct(scan.projections, **keywords, algorithm="fbp", align="shifts"), volume)
        < 2e-3
    )
    assert (
        error(each_backend.result("recon scan.h5 --center 19.5 --algorithm fbp --align shifts"), volume)
        < 2e-3
    )
    steady = library.load_scan("scan.h5", **found.geometry)
    assert error(library.reconstruct(steady.projections, **keywords, algorithm="fbp"), volume) < 2e-3
    centre = library.align("scan.h5", align="shifts", calibrate=True).constants["center"]
    assert abs(centre.value - 19.5) < 3 * centre.uncertainty
    with pytest.raises(library.InputError, match="2 or 4 numbers for each view"):
        library.reconstruct("scan.h5", shifts=np.zeros((40, 3)))


@pytest.mark.parametrize("value", [0, 1])
def test_featureless_views_change_nothing(strata, value):
    write_scan("scan.h5", np.full((12, 20, 20), value, np.float32), half_turn(12))
    found = strata.report(f"{ALIGN} --align rigid --calibrate")
    assert not found["applied"] and not np.any(found["shifts"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("align scan.h5 -o geometry.txt", "ends in .toml"),
        (f"{ALIGN} --align none", "nothing to find"),
        (f"{ALIGN} --align all", "none|shifts|rigid"),
        (f"{ALIGN} --use-views 0:2", "too few"),
        (f"{ALIGN} --bin 4", "too few"),
        (f"{ALIGN} --memory 20KiB", "Raise --memory"),
        (f"{ALIGN} --calibrate --vectors true.txt", "--align rigid"),
    ],
)
def test_bad_requests_are_refused(strata, line, cause):
    scan_of(SMALL)
    strata.refuses(line, cause)


def test_a_real_tilt_series_gets_sharper(strata, data):
    line = f"recon {data}/scans/haadf/haadf.mrc --air 0:8 --min 0 --iterations 30"
    strata.result(line)
    plain = read("out.h5", "process/residual")[-1]
    strata.result(f"{line} --align shifts")
    assert read("out.h5", "process/residual")[-1] < 0.8 * plain
    with h5py.File("out.h5") as file:
        assert file["process/alignment/detector_roll"][0] == pytest.approx(10.3, abs=1.5)
