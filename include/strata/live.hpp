// Back-projection of a scan while its views arrive.
#pragma once

#include <memory>

#include "strata/common.hpp"

namespace strata {

/// Pixel (r, c) lies at center + (c - (columns-1)/2) column_step + (r - (rows-1)/2) row_step. Each is (x, y,
/// z), in the geometry's unit of length.
struct Slice {
  std::array<double, 3> center;
  std::array<double, 3> column_step;
  std::array<double, 3> row_step;
  std::int64_t rows;
  std::int64_t columns;
};

/// Owns the views of one scan: in CUDA arrays, or on the host with the CPU back end. It runs on one rank.
class STRATA_API LiveBackProjector {
 public:
  /// With no views yet. It takes the options for geometry and the grid, `precision` and `backend`. With
  /// `filter`, views are weighted and filtered as they come, so that all of them together give FBP's or FDK's
  /// volume.
  LiveBackProjector(const Shape& scan, const Settings& settings, const Context& context = {});
  LiveBackProjector(const InputArray& projections, const Settings& settings, const Context& context = {});
  LiveBackProjector(LiveBackProjector&& other) noexcept;
  LiveBackProjector& operator=(LiveBackProjector&& other) noexcept;
  ~LiveBackProjector();

  /// The volume's shape, and the settings as resolved.
  const Report& grid() const;

  /// Line integrals, in place of any that were there. After an error, each view is the old one or the new
  /// one.
  void upload(std::int64_t first_view, const InputArray& views);

  /// Of the views that are there.
  void back(const Output& volume);
  /// The result's shape is {1, rows, columns}.
  void back(const Slice& slice, const Output& image);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strata
