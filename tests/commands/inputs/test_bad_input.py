"""Bad input exits 2 with one message, before the long work, and leaves nothing behind."""

import os
import resource
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import MPIEXEC, read, write_scan

SCAN = np.ones((12, 6, 10), np.float32)
THETA = np.arange(12) * 15.0
RECON = "recon scan.h5 -o out.h5"


@pytest.fixture
def strata(strata):
    write_scan("scan.h5", SCAN, THETA)
    return strata


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "no command"),
        ("reconstruct scan.h5", "reconstruct"),
        ("recon scan.h5", "no output"),
        ("recon -o out.h5", "no scan"),
        ("recon absent.h5 -o out.h5", "absent.h5"),
        ("recon scan.h5 -o absent/out.h5", "cannot write absent/out.h5"),
        ("recon scan.h5 -o . --overwrite", "folder"),
        ("recon scan.h5 -o /dev/null --overwrite", "device"),
        ("recon scan.h5 -o ./scan.h5 --overwrite", "is the input"),
        (f"{RECON} --centre 4", "--centre"),
        (f"{RECON} --center 40", "off the detector"),
        (f"{RECON} --center nan", "finite"),
        (f"{RECON} --center 4,5", "decimal mark"),
        (f"{RECON} --pixel-size 0", "--pixel-size"),
        (f"{RECON} --voxel-size -1", "--voxel-size"),
        (f"{RECON} --voxel-size 1e-5 --size 4 4 4", "same unit"),
        (f"{RECON} --size 4 4", "--size"),
        (f"{RECON} --size 0 4 4", "--size"),
        (f"{RECON} --size 40000 4 4", "32768"),
        (f"{RECON} --size 30000 30000 30000", "the output needs"),
        (f"{RECON} --geometry fan", "parallel|cone"),
        (f"{RECON} --geometry cone", "--sod"),
        (f"{RECON} --geometry parallel --sod 5", "--sod"),
        (f"{RECON} --sod 100 --sdd 50", "--sdd"),
        (f"{RECON} --sod 20 --sdd 40 --voxel-size 10 --size 9 9 9", "reaches the source"),
        (f"{RECON} --sod 1 --sdd 2", "too wide"),
        (f"{RECON} --angles 0:inf", "not finite"),
        (f"{RECON} --angles absent.txt", "absent.txt"),
        (f"{RECON} --iterations 0", "--iterations"),
        (f"{RECON} --iterations 2.5", "whole number"),
        (f"{RECON} --relaxation 2", "--relaxation"),
        (f"{RECON} --min 1 --max 0", "--min"),
        (f"{RECON} --values counts", "no flats"),
        (f"{RECON} --view-groups 2", "does not divide"),
        (f"{RECON} --transport nccl", "CUDA"),
        (f"{RECON} --slabs 2", "--slabs makes 2 slabs"),
        (f"{RECON} --slabs 3,2", "rising"),
        (f"{RECON} --slabs 1.5", "whole numbers"),
        (f"{RECON} --memory lots", "512MiB"),
        (f"{RECON} --memory 1,5GiB", "512MiB"),
        (f"{RECON} --memory 0", "above 0"),
        (f"{RECON} --memory 100", "too little"),
        (f"{RECON} --host-memory -1G", "--host-memory"),
        (f"{RECON} --wall-time soon", "1:30:00"),
        (f"{RECON} --wall-time 1:2:3:4", "1:30:00"),
        (f"{RECON} --peer-timeout 0", "--peer-timeout"),
        (f"{RECON} --checkpoint-every 0", "--checkpoint-every"),
        (f"{RECON} --checkpoint absent/state", "cannot write absent/state"),
        (f"{RECON} --checkpoint ./out.h5", "name of its own"),
        (f"{RECON} --checkpoint scan.h5 --overwrite", "name of its own"),
        (f"{RECON} --trace scan.h5 --overwrite", ".json"),
        (f"{RECON} --rows 4:9", "within 0:6"),
        (f"{RECON} --columns 5:5", "--columns"),
        (f"{RECON} --columns 0:8:2", "--columns"),
        (f"{RECON} --bin 0", "--bin"),
        (f"{RECON} --bin 11", "--bin"),
        (f"{RECON} --use-views 0:13", "--use-views"),
        (f"{RECON} --drop-views 1,,2", "--drop-views"),
        (f"{RECON} --drop-views :", "no view"),
        (f"{RECON} --slices 2:7", "within 0:6"),
        (f"{RECON} --flats absent.tif", "absent.tif"),
        (f"{RECON} --darks scan.h5", "need no flats or darks"),
        (f"{RECON} --open-beam 0", "--open-beam"),
        (f"{RECON} --dataset /images", "/images"),
        (f"{RECON} --air 8:11", "--air"),
        (f"{RECON} --air-rows 0:2", "is for --air"),
        (f"{RECON} --zingers 0", "--zingers"),
        (f"{RECON} --paganin 100", "--energy"),
        (f"{RECON} --paganin 100 --energy 20 --distance 50", "--pixel-size"),
        (f"{RECON} --paganin 100 --energy 20 --distance 50 --pixel-size 1e-6", "would blur"),
        (f"{RECON} --energy 20", "for --paganin"),
        (f"{RECON} --beam-hardening 0.1", "factors of b"),
        (f"{RECON} --beam-hardening 1,x", "--beam-hardening"),
        (f"{RECON} --rings all --ring-width 4", "odd"),
        ("recon scan.h5 -o out.mrc --bits 16", "MRC files are written as floats"),
        ("recon scan.h5 -o out.tif --window 0 1", "--bits"),
        ("recon scan.h5 -o out.tif --bits 8 --window 1 0", "lower value first"),
        ("recon scan.h5 -o scan.h5/", "is the input"),
        ("simulate -o out.tif", "HDF5"),
        ("simulate -o out.h5 --center auto", "finite number"),
        ("center scan.h5 --sweep 3:6", ".png"),
        ("center scan.h5 --sweep 6:3 -o out.png", "rising"),
        ("center scan.h5 --sweep 0:9:0.01 -o out.png", "more than 100"),
        ("center scan.h5 --sweep 3:14 -o out.png", "off the detector"),
        ("center scan.h5 --sweep 3:6 --slice 6 -o out.png", "--slice is 6"),
        ("plan", "either a scan or --problem"),
        ("plan scan.h5 --ranks 0", "--ranks"),
        ("plan scan.h5 --ranks 100000", "16384"),
        ("plan scan.h5 --views 5", "for --problem"),
        ("plan scan.h5 --bandwidth 0 1", "--bandwidth"),
        ("bench --size 8 8 8 --rank 1", "--ranks"),
        ("bench --size 8 8 8 --ranks 2 --rank 2", "from 0 to 1"),
        ("project scan.h5 -o out.h5 --dataset /volume", "/volume"),
        ("simulate -o out.h5 --views 0", "views"),
        ("simulate -o out.h5 --photons -1", "--photons"),
        ("simulate -o out.h5 --size 8 8 8 --detector 9000 9000 --views 900000", "free"),
    ],
)
def test_bad_options(strata, line, cause):
    strata.refuses(line, cause)


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [
        ("--config", "iteratons = 5", "'iteratons' on line 1"),
        ("--config", "min = 0\ncenter = = 4", "line 2"),
        ("--config", "[solver]\niterations = 5", "section"),
        ("--config", "size = [4, 4]", "NX NY NZ"),
        ("--config", "center = inf", "finite"),
        ("--config", "voxel-size = 1\nvoxel_size = 2", "second time"),
        ("--angles", "0\n90\n", "2 angles, but the scan has 12 views"),
        ("--vectors", "0 -1 0 0 0 0 1 0 0 0 0 1\n" * 11, "11 views"),
        ("--vectors", "0 -1 0 0 0 0 1 0 0 0 0\n" * 12, "11 numbers"),
        ("--vectors", "0 -1 0 0 0 0 1 0 0 1 0 0\n" * 12, "parallel"),
        ("--vectors", "1 0 0 0 0 0 1 0 0 0 0 1\n" * 12, "do not cross"),
        ("--vectors", "0 -50 0 0 9 0 1 0 0 0 0 1\n" * 12, "--geometry"),
        ("--center auto --vectors", "0 -1 0 0 0 0 1 0 0 0 0 1\n" * 12, "fix the axis"),
        ("--center 4 --vectors", "0 -1 0 0 0 0 1 0 0 0 0 1\n" * 12, "--center describes an orbit"),
    ],
)
def test_bad_text_files(strata, option, text, cause):
    Path("file.txt").write_text(text)
    strata.refuses(f"{RECON} {option} file.txt", cause)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("X,Y,Z,A,B,C,Attenuation\n1,1,1,2,2,2,0.1", "another order"),
        ("0.1 0 0 0 1 0 1", "semi-axis"),
        (",0,0,0,1,1,1,30", "line 1"),
    ],
)
def test_bad_phantoms(strata, text, cause):
    Path("phantom.csv").write_text(text)
    strata.refuses("simulate -o out.h5 --phantom phantom.csv", cause)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"data": SCAN, "theta": THETA[1:]}, "11 angles, but the scan has 12 views"),
        ({"data": SCAN, "theta": THETA * np.nan}, "not finite"),
        ({"data": SCAN[0], "theta": THETA}, "dimensions"),
        ({"data": SCAN[:0], "theta": THETA}, "0 views"),
        ({"data": SCAN.astype("S4"), "theta": THETA}, "numbers"),
        ({"data": SCAN.astype("u2"), "theta": THETA}, "no flats"),
        ({"data": SCAN, "theta": THETA, "flats": SCAN[:, 1:]}, "same size"),
        ({"data": SCAN * np.nan, "theta": THETA}, "non-finite"),
    ],
)
def test_bad_scans(strata, contents, cause):
    write_scan("scan.h5", **contents)
    strata.refuses(RECON, cause)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("kept", [0, 100, -100])
def test_a_cut_file(strata, ranks, kept):
    Path("scan.h5").write_bytes(Path("scan.h5").read_bytes()[:kept])
    strata.refuses(RECON, "cut short", ranks)


def test_a_damaged_chunk(strata):
    write_scan("scan.h5", SCAN, THETA, chunks=(12, 1, 10), compression="gzip")
    with h5py.File("scan.h5", "r+") as file:
        file["exchange/data"].id.write_direct_chunk((0, 5, 0), b"not gzip")
    strata.refuses(RECON, "damaged", ranks=2)


@pytest.mark.parametrize(
    ("owner", "name", "value", "cause"),
    [
        ("/", "strata_format_version", 2, "later release"),
        ("exchange/data", "axes", "a:theta:b", "theta, y and x"),
    ],
)
def test_files_that_would_be_misread(strata, owner, name, value, cause):
    with h5py.File("scan.h5", "r+") as file:
        file[owner].attrs[name] = value
    strata.refuses(RECON, cause)


def test_scans_and_volumes_are_not_mistaken_for_each_other(strata):
    strata("simulate -o simulated.h5 --size 4 4 4")
    strata("recon simulated.h5 -o volume.h5 --iterations 1")
    strata.refuses("recon volume.h5 -o out.h5 --angles 0:90", "not a scan")
    strata.refuses("project simulated.h5 -o out.h5", "not a volume")


def test_existing_output_is_kept_unless_a_complete_one_replaces_it(strata):
    Path("out.h5").write_text("precious")
    strata.refuses(RECON, "--overwrite")
    write_scan("bad.h5", SCAN * np.nan, THETA)
    strata.refuses("recon bad.h5 -o out.h5 --overwrite", "non-finite")
    assert Path("out.h5").read_text() == "precious"
    strata(f"{RECON} --overwrite --iterations 1")
    assert read("out.h5").shape == (6, 10, 10)


def test_an_existing_picture_is_kept_too(strata):
    Path("out.slices.png").write_text("precious")
    assert "--overwrite" in strata(f"{RECON} --iterations 1")
    assert Path("out.slices.png").read_text() == "precious"


def test_no_room_for_the_output_shows_before_the_work(strata):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**24, 2**24))

    strata.refuses(f"{RECON} --size 200 200 200", "elsewhere", preexec_fn=limit_files)


def test_data_that_overflows_is_a_failure_and_not_a_volume(strata):
    write_scan("scan.h5", SCAN * 3e38, THETA)
    result = strata.attempt(f"{RECON} --pixel-size 1e-6")
    assert (result.returncode, "overflowed" in result.stderr) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["scan.h5"]


@pytest.mark.parametrize(
    "launched",
    [
        {"SLURM_STEP_NUM_TASKS": "4"},
        {"SLURM_STEP_NUM_TASKS": "4", "PMIX_RANK": "2"},
        {"OMPI_COMM_WORLD_SIZE": "4"},
        {"PMI_SIZE": "4"},
    ],
)
def test_tasks_that_the_launcher_did_not_join(strata, launched):
    strata.refuses(RECON, "--mpi=pmix", env=os.environ | launched)


def test_mpirun_may_start_one_rank_within_a_step_of_sruns(strata):
    command = [MPIEXEC, "-n", "1", *strata.command(f"{RECON} --iterations 1")]
    subprocess.run(command, env=os.environ | {"SLURM_STEP_NUM_TASKS": "4"}, check=True, timeout=120)
    assert read("out.h5").shape == (6, 10, 10)


def test_cuda_without_a_gpu(strata):
    strata.refuses(f"{RECON} --backend cuda", "--backend cpu", env={**os.environ, "CUDA_VISIBLE_DEVICES": ""})
