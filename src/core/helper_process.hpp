// A child process that answers questions. It is forked before MPI and CUDA start, and so may itself fork at
// any later time.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

namespace strata::internal {

class HelperProcess {
 public:
  using Answer = std::function<std::string(const std::string& question)>;

  /// The child calls `answer` with the memory that this process has now. It ends with this object or this
  /// process.
  explicit HelperProcess(const Answer& answer);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  /// An exception in the child is thrown here as an InputError. If the child has died, this throws a
  /// RunError.
  std::string ask(const std::string& question) const;

 private:
  int socket_ = -1;
  pid_t child_ = -1;
};

}  // namespace strata::internal
