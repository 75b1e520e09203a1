// The table of commands. Each has a source file of its name, and is collective over `world`.
#pragma once

#include "mpi/communicator.hpp"
#include "options/config.hpp"

namespace strata::internal {

ExitStatus run_recon(const Communicator& world, const Config& request);
ExitStatus run_simulate(const Communicator& world, const Config& request);
ExitStatus run_project(const Communicator& world, const Config& request);
ExitStatus run_backproject(const Communicator& world, const Config& request);
ExitStatus run_inspect(const Communicator& world, const Config& request);
ExitStatus run_center(const Communicator& world, const Config& request);
ExitStatus run_plan(const Communicator& world, const Config& request);
ExitStatus run_filter(const Communicator& world, const Config& request);
ExitStatus run_bench(const Communicator& world, const Config& request);
ExitStatus run_doctor(const Communicator& world, const Config& request);
ExitStatus run_preprocess(const Communicator& world, const Config& request);
ExitStatus run_align(const Communicator& world, const Config& request);
ExitStatus run_stitch(const Communicator& world, const Config& request);

struct Command {
  EntryPoint entry_point;
  ExitStatus (*run)(const Communicator& world, const Config& request);
  const char* summary;
  const char* example;
};

/// In the order of EntryPoint.
inline constexpr std::array kCommands{
    Command{EntryPoint::recon, run_recon, "Reconstruct a volume from a scan",
            "mpirun -n 2 strata recon scan.h5 -o volume.h5 --center 295.9 --iterations 200"},
    Command{
        EntryPoint::simulate, run_simulate,
        "Write the exact scan of a phantom, with its geometry and true volume",
        "strata simulate -o scan.h5 --size 128 128 128 --sod 300 --sdd 600 --pixel-size 0.2 --photons 1e4"},
    Command{EntryPoint::project, run_project, "Forward-project a volume",
            "strata project volume.h5 -o scan.h5 --detector 128 128 --views 180"},
    Command{EntryPoint::backproject, run_backproject, "Back-project a scan, with no filter or weights",
            "strata backproject scan.h5 -o volume.h5"},
    Command{EntryPoint::inspect, run_inspect, "Show what is found in a scan, and what is assumed",
            "strata inspect scan.h5"},
    Command{EntryPoint::center, run_center,
            "Find the rotation axis, or show one slice at many values of an option",
            "strata center scan.h5 --sweep 290:300:0.5 -o centres.png"},
    Command{EntryPoint::plan, run_plan,
            "Show how a reconstruction would be spread over ranks, and what it would take",
            "strata plan scan.h5 --ranks 16 --backend cuda"},
    Command{EntryPoint::filter, run_filter, "Filter a volume, in the order listed, or compare two",
            "strata filter volume.h5 -o smooth.zarr --gaussian 2"},
    Command{EntryPoint::bench, run_bench, "Time and check the projectors and an iteration",
            "strata bench --problem cone-odd --size 300 300 300"},
    Command{EntryPoint::doctor, run_doctor, "Test this machine or allocation, and measure its links",
            "srun --mpi=pmix strata doctor /scratch/volumes"},
    Command{EntryPoint::preprocess, run_preprocess, "Write a scan's corrected views or sinograms",
            "strata preprocess scan.h5 -o sinograms.tif --rings all --as-sinograms"},
    Command{EntryPoint::align, run_align,
            "Find each view's shift, or the instrument's geometry, from the data",
            "strata align scan.h5 -o geometry.toml --align shifts --calibrate"},
    Command{EntryPoint::stitch, run_stitch, "Join the volumes of overlapping height steps",
            "strata stitch low.h5 middle.h5 high.h5 -o tall.h5 --overlap 200"},
};

inline const Command& command_of(EntryPoint entry_point) {
  return kCommands.at(static_cast<std::size_t>(entry_point));
}

}  // namespace strata::internal
