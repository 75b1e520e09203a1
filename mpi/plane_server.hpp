// Lets every rank of a library call read any part of an array whose planes are spread over the ranks. A rank
// answers the others' requests whenever it waits for a peer, so no thread and no one-sided MPI is needed.
#pragma once

#include <list>

#include "mpi/communicator.hpp"
#include "mpi/failure_notifier.hpp"
#include "operators/strided_array.hpp"

namespace strata::internal {

class PlaneServer {
 public:
  /// Some consecutive planes that this rank holds, on the host or on its device.
  struct Held {
    Index first;
    StridedArray values;
  };

  /// Collective. Each plane must be held once, and have these `columns`. The object must last until a later
  /// collective call, after which no rank reads.
  PlaneServer(const Communicator& ranks, Queue& queue, std::vector<Held> held, Index columns);
  PlaneServer(const PlaneServer&) = delete;
  PlaneServer& operator=(const PlaneServer&) = delete;
  ~PlaneServer();

  /// Copies some rows of some planes to a dense array on the host.
  void read(Range planes, Range rows, float* to);

 private:
  struct Request {
    Range planes;
    Range rows;
  };

  /// A message whose memory MPI is using.
  struct Transit {
    Request request;
    std::vector<float> values;
    std::array<MPI_Request, 2> handles{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  };

  void read_own(const Request& request, float* to);
  void fetch(int rank, const Request& request, float* to);
  void serve();

  const Communicator channel_;
  Queue& queue_;
  std::vector<Held> held_;
  Index columns_;
  std::vector<std::pair<Range, int>> holders_;
  std::list<Transit> fetching_;
  std::list<Transit> answering_;
  WhileWaiting serving_;
};

}  // namespace strata::internal
