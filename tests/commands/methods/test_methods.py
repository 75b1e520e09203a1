"""What holds for every method: the attenuation, and the same volume however the job is split or resumed."""

from pathlib import Path

import numpy as np
import pytest
from support import GEOMETRIES, GRID, assert_attenuation, error, peak_memory, radii, read, simulate, trace

PARALLEL = "--pixel-size 0.5 --center 18.3"
CONE = f"{GEOMETRIES['cone']} --detector 44 34"
ITERATIVE = [
    "sirt --momentum",
    "os-sart",
    "os-sart --momentum --min 0 --subsets 5",
    "cgls --damping 0.5",
    "mlem",
    "mlem --subsets 4",
    "tv --min 0 --statistical-weights",
]
ROTATING = [
    "sirt --projector rotate --interpolation nearest",
    "mlem --projector rotate",
    "os-sart --projector rotate --interpolation cubic",
    "fbp --projector rotate --interpolation cubic",
]
ONE_OF_EACH = ["fbp", *(f"{name} --iterations 4" for name in ("os-sart", "cgls", "mlem", "tv", "mbir"))]


def tolerance(strata, method):
    """Conjugate gradients magnify any difference in rounding."""
    return strata.tolerance * (5 if "cgls" in method else 1)


def briefly(method, iterations=5):
    return f"recon scan.h5 {GRID} --algorithm {method}" + (
        "" if "fbp" in method else f" --iterations {iterations}"
    )


@pytest.mark.parametrize(
    ("method", "geometry"),
    [
        (method, geometry)
        for method in ["fbp", *ITERATIVE, "tv", "sirt --projector matched"]
        for geometry in (PARALLEL, CONE)
    ]
    + [(method, PARALLEL) for method in ROTATING]
    + [(method, GEOMETRIES["helical"]) for method in ("os-sart", "cgls")],
)
def test_recovers_the_attenuation_with_its_defaults(each_backend, method, geometry):
    truth = simulate(each_backend, f"{GRID} {geometry}")
    volume = each_backend.result(f"recon scan.h5 {GRID} --algorithm {method}")
    assert_attenuation(volume)
    assert error(volume, truth) < 0.25


@pytest.mark.parametrize(
    ("method", "geometry"),
    [(method, CONE) for method in ["fbp", *ITERATIVE]]
    + [(method, PARALLEL) for method in ("fbp", "cgls", "cgls --precision full", "tv", ROTATING[1])]
    + [("os-sart --subsets 7 --projector matched", GEOMETRIES["helical"])],
)
def test_agrees_on_two_and_three_ranks(each_backend, method, geometry):
    simulate(each_backend, f"{GRID} {geometry} --photons 1e5")
    recon = briefly(method)
    expected, residual = each_backend.result(recon), read("out.h5", "process/residual")
    for ranks, groups in ((2, 2), (3, 1)):
        volume = each_backend.result(f"{recon} --view-groups {groups} {each_backend.transport}", ranks)
        assert error(volume, expected) < (1e-5 if "full" in method else tolerance(each_backend, method))
        np.testing.assert_allclose(
            read("out.h5", "process/residual"), residual, rtol=10 * each_backend.tolerance
        )


@pytest.mark.parametrize("geometry", [PARALLEL, CONE])
@pytest.mark.parametrize("method", ["fbp", "os-sart --momentum", "cgls", "mlem --subsets 3", "tv"])
def test_a_job_that_does_not_fit_gives_the_same_volume(each_backend, method, geometry):
    simulate(each_backend, f"{GRID} {geometry} --photons 1e5")
    recon = briefly(method, 3)
    expected = each_backend.result(recon)
    assert error(each_backend.result(f"{recon} --memory 220KiB"), expected) < tolerance(each_backend, method)
    assert "streaming" in each_backend.log or "blocks" in each_backend.log
    assert peak_memory(each_backend.log)[0] <= 220 * 1024


def test_total_variation_streams_parts_of_slices_on_a_grid_of_ranks(each_backend):
    each_backend("simulate -o scan.h5 --size 96 96 6 --views 24 --sod 400 --sdd 800 --photons 1e4")
    recon = "recon scan.h5 --algorithm tv --iterations 2"
    expected = each_backend.result(recon)
    volume = each_backend.result(
        f"{recon} --memory 600KiB --view-groups 2 --scratch . {each_backend.transport}", 4
    )
    assert "streaming" in each_backend.log
    assert error(volume, expected) < each_backend.tolerance


@pytest.mark.parametrize("method", ITERATIVE)
def test_resumes_on_other_ranks(each_backend, method):
    simulate(each_backend, f"{GRID} {CONE} --photons 1e5")
    expected, residual = each_backend.result(briefly(method, 6)), read("out.h5", "process/residual")
    each_backend.result(f"{briefly(method, 4)} --checkpoint-every 3")
    volume = each_backend.result(f"{briefly(method, 6)} --resume", 2)
    assert read("out.h5", "process/resumed_from") == 3
    assert error(volume, expected) < each_backend.tolerance
    np.testing.assert_allclose(read("out.h5", "process/residual"), residual, rtol=10 * each_backend.tolerance)


@pytest.mark.parametrize(
    ("method", "geometry"), [("fbp", CONE), ("os-sart --iterations 2 --pad 3 --start fbp", PARALLEL)]
)
def test_resumes_between_blocks_of_slices(strata, method, geometry):
    simulate(strata, f"{GRID} {geometry}")
    recon = f"recon scan.h5 {GRID} --algorithm {method} --memory 300KiB"
    expected = strata.result(recon)
    assert "blocks" in strata.log
    Path("out.h5").unlink()
    stops = 0
    while (status := strata.attempt(f"{recon} -o out.h5 --resume --wall-time 0.01").returncode) == 75:
        stops += 1
    assert (status, stops > 1) == (0, True)
    assert error(read("out.h5"), expected) < strata.tolerance


@pytest.mark.parametrize("method", ["fbp", "mlem --subsets 4", "cgls", "tv", "mbir"])
def test_the_plan_has_the_memory_and_traffic_of_the_run(strata, method):
    simulate(strata, f"{GRID} {CONE}")
    recon = f"{briefly(method, 2)} --view-groups 2"
    plan = strata.report(f"{recon.replace('recon', 'plan')} --ranks 4")
    strata.result(f"{recon} --trace trace.json", 4)
    for planned, ran in zip(plan["ranks"], trace()["ranks"], strict=True):
        assert 0.85 * planned["memory_bytes"] < ran["peak_memory_bytes"] <= planned["memory_bytes"]
        assert ran["traffic_bytes"] == planned["traffic_bytes"]


@pytest.mark.parametrize("method", [*ONE_OF_EACH, "cgls --iterations 4 --damping 3"])
def test_metres_and_micrometres_give_the_same_volume_scaled(each_backend, method):
    each_backend("simulate -o scan.h5 --size 24 24 12 --sod 70 --sdd 140 --photons 1e4")
    metres, micrometres = (
        unit
        * each_backend.result(
            f"recon scan.h5 --algorithm {method} --pixel-size {unit} --sod {70 * unit} --sdd {140 * unit}"
        )
        for unit in (1e-6, 1e3)
    )
    assert error(metres, micrometres) < 10 * each_backend.tolerance


@pytest.mark.parametrize("method", ONE_OF_EACH)
def test_what_no_ray_meets_stays_zero(each_backend, method):
    each_backend("simulate -o scan.h5 --size 16 16 8 --sod 60 --sdd 120")
    recon = f"recon scan.h5 --algorithm {method}"
    volume = each_backend.result(f"{recon} --size 16 16 40 --mask circle")
    assert volume[18:22].max() > 0
    assert "mbir" in method or not volume[:12].any()  # its prior continues the volume there
    assert not volume[:, radii(volume) > 8].any()
    assert not each_backend.result(f"{recon} --origin 0 0 500").any()
    assert "outside the beam" in each_backend.log


@pytest.mark.parametrize("method", [method for method in ONE_OF_EACH if "cgls" not in method])
def test_bounds_hold(each_backend, method):
    each_backend("simulate -o scan.h5 --size 32 32 4 --photons 100")
    volume = each_backend.result(f"recon scan.h5 --algorithm {method} --min 0.0078125 --max 0.0625")
    assert (volume.min(), volume.max()) == (0.0078125, 0.0625)


def test_total_variation_has_no_seam_on_an_object_that_touches_both_faces(each_backend):
    simulate(each_backend, "--size 32 32 3 --detector 32 3 --photons 300", "0.05 1 2 0 11 9 900\n")
    recon = "recon scan.h5 --algorithm tv --iterations 10"
    expected = each_backend.result(recon)
    assert np.ptp(expected[:, 12:22, 12:22].mean(axis=(1, 2))) < 0.001
    for ranks in (2, 3, 4):
        volume = each_backend.result(f"{recon} --view-groups 1 {each_backend.transport}", ranks)
        assert error(volume, expected) < each_backend.tolerance


def test_total_variation_beats_sirt_at_any_dose_without_tuning(each_backend):
    for photons in (300, 1e4):
        each_backend(
            f"simulate -o scan.h5 --overwrite --size 96 96 96 --detector 96 8 --views 36 --photons {photons}"
        )
        truth = read("scan.h5", "phantom/data")[44:52]
        sirt = min(
            error(each_backend.result(f"recon scan.h5 --min 0 --iterations {n}"), truth)
            for n in (25, 50, 100, 200)
        )
        assert error(each_backend.result("recon scan.h5 --min 0 --algorithm tv"), truth) < 0.85 * sirt


def test_subsets_and_momentum_each_save_iterations(strata):
    strata("simulate -o scan.h5 --size 64 64 64 --detector 64 4 --views 128")

    def residual(options):
        strata.result(f"recon scan.h5 {options}")
        return read("out.h5", "process/residual")[-1]

    plain = residual("--iterations 64")
    assert residual("--algorithm os-sart --subsets 16 --iterations 4") < 1.1 * plain
    assert residual("--momentum --iterations 24") < plain
    assert residual("--algorithm os-sart --subsets 128 --momentum --iterations 60") < plain
