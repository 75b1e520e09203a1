// One command's run on its ranks: the back end that they agree on, their memory, and the closing report.
#pragma once

#include "app/options.hpp"
#include "core/log.hpp"
#include "mpi/transport.hpp"

namespace strata {

/// Every method is collective, apart from the accessors.
class Session {
 public:
  Session(const Communicator& world, const Options& options);

  const Communicator& world() const { return world_; }
  const Log& log() const { return log_; }
  Profile& profile() { return profile_; }
  Backend& backend() { return *backend_; }
  const char* backend_name() const { return backend_->computes_on_host() ? "cpu" : "cuda"; }

  Index ranks_sharing_memory() const { return memory_sharers().size(); }
  void describe_backend() const;
  TransportKind choose_transport(const Options& options) const;

  /// Refuses the job unless every rank can have its `bytes` of compute memory.
  void require_memory(Index bytes) const;

  /// Time by phase and peak memory, each for the rank that needed most.
  void report() const;

 private:
  void choose_backend(const std::string& wanted);

  /// The ranks that draw on the same memory as this one: a GPU's, or the node's.
  Communicator memory_sharers() const;

  Stopwatch since_start_;
  const Communicator& world_;
  Communicator node_;
  Log log_;
  Profile profile_;
  std::unique_ptr<Backend> backend_;
  std::string device_identity_;
  std::string reason_;
};

}  // namespace strata
