// What every command that turns a scan into a volume does before and after its own work.
#pragma once

#include "app/distributed_problem.hpp"
#include "app/setup.hpp"
#include "app/shared_output.hpp"

namespace strata {

/// Every method is collective, apart from the accessors.
class ScanToVolume {
 public:
  /// Makes every check that needs no pixels. `own_bytes` is what the command will allocate.
  ScanToVolume(const Communicator& world, Options options, const DistributedProblem::BytesNeeded& own_bytes);

  Session& session() { return session_; }
  LinearSystem system() { return problem_->system(); }
  const char* length_unit() const { return setup_.resolved.unit(); }

  /// This rank's views and rows, as line integrals.
  const Field& load();

  /// Writes the volume and its picture, and closes the log. `annotate` adds to the file.
  void save(const Field& volume, const std::string& value_unit,
            const std::function<void(hdf5::Writer&)>& annotate);

 private:
  Options options_;
  Session session_;
  std::optional<ScanFile> scan_;
  Values values_ = Values::line_integrals;
  Setup setup_;
  std::optional<DistributedProblem> problem_;
  std::optional<SharedOutput> output_;
  std::optional<Field> line_integrals_;
};

}  // namespace strata
