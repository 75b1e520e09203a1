// The program `strata`: parses the command line, starts MPI, runs the command, and turns an error into one
// message and an exit status.
#include <iostream>

#include "batch/batch.hpp"
#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "cli/front_end.hpp"
#include "core/signals.hpp"
#include "io/hdf5.hpp"
#include "pipeline/input_probe.hpp"

namespace strata::internal {
namespace {

void report(const std::string& message) { std::cerr << "strata: error: " + with_flags(message) + "\n"; }

ExitStatus run(const Communicator& world, const ParsedCommandLine& parsed,
               const std::optional<ScanLister>& lister) {
  if (const auto* text = std::get_if<std::string>(&parsed)) {
    if (world.rank() == 0) std::cout << *text << std::flush;
    return ExitStatus::done;
  }
  const auto& request = std::get<Config>(parsed);
  if (lister) return run_batch(world, request, *lister, front_end_for(request), report);
  return command_of(request.entry_point).run(world, request);
}

ExitStatus run_on_all_ranks(int argc, const char* const* argv) {
  handle_signals();
  hdf5::start();
  // The probe forks, which is safe only before MPI and CUDA start. A refusal is kept until MPI has started,
  // so that one rank can report it for all.
  ParsedCommandLine parsed;
  std::optional<ScanLister> lister;
  std::exception_ptr refusal;
  try {
    parsed = parse_command_line(argc, argv);
    const auto* request = std::get_if<Config>(&parsed);
    if (request != nullptr && is_batch(*request)) {
      lister.emplace(*request);
    } else if (request != nullptr) {
      probe_inputs(*request);
    }
  } catch (const std::exception&) {
    refusal = std::current_exception();
  }
  const MpiSession mpi(report);
  handle_signals();  // again: MPI may load OpenCL drivers, and LLVM in those takes them over
  const Communicator world = Communicator::world();
  try {
    world.collective_try([&] {
      if (refusal) std::rethrow_exception(refusal);
    });
    return run(world, parsed, lister);
  } catch (const CollectiveError& error) {
    if (world.rank() == 0) report(error.what());
    return error.status();
  } catch (const std::exception& error) {
    if (world.size() == 1) throw;
    // The other ranks may be waiting for this one, and cannot be told.
    report(fmt::format("rank {}: {}", world.rank(), error.what()));
    world.abort(exit_status_of(error));
  }
}

}  // namespace
}  // namespace strata::internal

int main(int argc, char** argv) {
  try {
    return static_cast<int>(strata::internal::run_on_all_ranks(argc, argv));
  } catch (const std::exception& error) {
    strata::internal::report(error.what());
    return static_cast<int>(strata::internal::exit_status_of(error));
  }
}
