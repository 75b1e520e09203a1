"""Runs the program as a user does. Files are made and read with h5py, which shares no code with Strata."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, Strata

sys.path.append(str(ROOT / "benchmarks"))  # for moving_scans and striped_scans

# Several tests run at once, and would take each other's cores. clusters/test_threads.py tests the threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# These run only with STRATA_TEST_LONG. An entry is a file, or one function of it.
LONG_TESTS = {
    "artefacts/test_auto.py::test_a_helix_without_a_centre_is_calibrated",
    "artefacts/test_auto.py::test_jitter_stripes_and_zingers_together",
    "artefacts/test_auto.py::test_real_scans_get_what_they_need",
    "clusters/test_checkpoints.py::test_twenty_kills_at_random_moments",
    "clusters/test_ranks.py::test_a_stuck_rank_ends_the_job_with_a_message",
    "clusters/test_ranks.py::test_every_process_grid_gives_the_one_rank_volume",
    "clusters/test_slurm.py",
    "clusters/test_streaming.py::test_streaming_gives_the_resident_result",
    "files/test_export_mutations.py",
    "files/test_replacing.py::test_a_disk_of_any_size_gives_the_volume_or_a_refusal_before_the_work",
    "files/test_replacing.py::test_a_signal_at_any_moment_leaves_the_old_folder_or_the_new",
    "inputs/test_mutations.py",
    "methods/test_methods.py::test_a_job_that_does_not_fit_gives_the_same_volume",
    "methods/test_methods.py::test_resumes_on_other_ranks",
    "methods/test_methods.py::test_total_variation_beats_sirt_at_any_dose_without_tuning",
}


def pytest_collection_modifyitems(items):
    folder = Path(__file__).parent
    for entry in LONG_TESTS:
        file, _, function = entry.partition("::")
        if not (folder / file).exists() or (
            function and f"def {function}(" not in (folder / file).read_text()
        ):
            raise pytest.UsageError(f"LONG_TESTS lists {entry}, which does not exist")
    if os.environ.get("STRATA_TEST_LONG"):
        return
    for item in items:
        file = os.path.relpath(item.path, folder)
        if LONG_TESTS & {file, f"{file}::{item.originalname}"}:
            item.add_marker(pytest.mark.skip(reason="a long test; STRATA_TEST_LONG=1 runs it"))


@pytest.fixture(scope="session", autouse=True)
def own_folder_for_mpirun():
    """An mpirun that ends removes the folder that they all share, even if another is just starting in it."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o1777)
        os.environ.update(OMPI_MCA_orte_tmpdir_base=folder)
        yield


@pytest.fixture
def strata(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Strata("cpu")


@pytest.fixture(scope="session")
def has_gpu(tmp_path_factory):
    output = tmp_path_factory.mktemp("probe") / "scan.h5"
    command = [PROGRAM, "simulate", "-o", output, "--size", "2", "2", "2"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = "cuda (" in log
    assert found or "STRATA_TEST_REQUIRE_GPU" not in os.environ, log
    return found


@pytest.fixture
def cuda(strata, has_gpu):
    if not has_gpu:
        pytest.skip("no GPU, or a build without CUDA")
    strata.backend = "cuda"
    return strata


@pytest.fixture(params=["cpu", "cuda"])
def each_backend(request):
    return request.getfixturevalue("cuda" if request.param == "cuda" else "strata")


@pytest.fixture
def data():
    if "STRATA_TEST_DATA" not in os.environ:
        pytest.skip("STRATA_TEST_DATA does not name the folder of real scans and ASTRA's results")
    return Path(os.environ["STRATA_TEST_DATA"])
