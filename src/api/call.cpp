#include "api/call.hpp"

#include <mutex>

#include "core/interrupt.hpp"
#include "core/version.hpp"
#include "mpi/alarm.hpp"
#include "mpi/communicator.hpp"

namespace strata {
namespace {

/// Kokkos, HDF5 and MPI each take one thread at a time.
std::timed_mutex library_turn;
thread_local bool is_within_call = false;

void take_turn_for(const std::function<void()>& work) {
  if (is_within_call)
    throw InputError("Strata was called from one of its own callbacks. Make that call afterwards");
  std::unique_lock lock(library_turn, std::defer_lock);
  while (!lock.try_lock_for(std::chrono::milliseconds(50))) check_interrupt();
  is_within_call = true;
  const std::unique_ptr<bool, void (*)(bool*)> leaving(&is_within_call, [](bool* flag) { *flag = false; });
  work();
}

void telling_other_ranks(std::int64_t communicator, const std::function<void()>& work) {
  Alarm alarm(Communicator::copy_of(communicator).handle());
  try {
    work();
  } catch (const AgreedError&) {
    throw;
  } catch (const std::exception& error) {
    alarm.raise(error.what(), exit_status_of(error));
    throw;
  }
}

Error::Cause cause_of(ExitStatus status) {
  return status == ExitStatus::bad_input ? Error::Cause::bad_input
         : status == ExitStatus::stopped ? Error::Cause::interrupted
                                         : Error::Cause::failure;
}

}  // namespace

void Call::run(const Context& context, const std::function<void(Call&)>& work) try {
  const Interruptible interruptible(context.wants_stop);
  const auto call = [&] {
    Call own(context);
    work(own);
  };
  take_turn_for([&] { context.communicator ? telling_other_ranks(*context.communicator, call) : call(); });
} catch (const AgreedError& error) {
  throw Error(cause_of(error.status()), error.what());
} catch (const std::exception& error) {
  throw Error(cause_of(exit_status_of(error)), error.what());
}

const char* version() { return kVersion; }

}  // namespace strata
