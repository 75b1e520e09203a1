#include <csignal>
#include <iostream>

#include "app/command_line.hpp"
#include "app/commands.hpp"
#include "io/hdf5.hpp"

namespace strata {
namespace {

void run(const Communicator& world, int argc, const char* const* argv) {
  Request request;
  world.agree([&] { request = parse_command_line(argc, argv); });
  if (const auto* text = std::get_if<std::string>(&request)) {
    if (world.rank() == 0) std::cout << *text << std::flush;
    return;
  }
  const Options& options = std::get<Options>(request);
  switch (options.command) {
    case Command::recon:
      return run_recon(world, options);
    case Command::simulate:
      return run_simulate(world, options);
    case Command::project:
      return run_project(world, options);
    case Command::backproject:
      return run_backproject(world, options);
    case Command::bench:
      return run_bench(world, options);
    case Command::inspect:
      return run_inspect(world, options);
  }
}

void report(const std::string& message) { std::cerr << "strata: error: " + message + "\n"; }

ExitStatus run_on_all_ranks(int argc, const char* const* argv) {
  hdf5::start();
  const MpiSession mpi;
  const Communicator world = Communicator::world();
  // A file-size limit then fails a write, which is reported, and does not kill the process.
  if (std::signal(SIGXFSZ, SIG_IGN) == SIG_ERR) throw RunError("cannot set a signal handler");
  try {
    run(world, argc, argv);
    return ExitStatus::done;
  } catch (const AgreedError& error) {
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
}  // namespace strata

int main(int argc, char** argv) {
  try {
    return static_cast<int>(strata::run_on_all_ranks(argc, argv));
  } catch (const std::exception& error) {
    strata::report(error.what());
    return static_cast<int>(strata::exit_status_of(error));
  }
}
