#include "app/run_identity.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "app/deck.hpp"
#include "io/number_table.hpp"
#include "preprocess/blocks.hpp"
#include "preprocess/scan_checksum.hpp"

namespace strata {
namespace {

const std::string kDataKey = "scan data";
const std::string kViewsKey = "angles or vectors";

/// Of the numbers as given, rounded so that no machine's arithmetic shows.
Checksum checksum_of_views(const GeometrySpec& spec) {
  const std::vector<double> numbers = spec.angles.empty() ? numbers_from_views(spec.vectors) : spec.angles;
  const std::vector<float> rounded(numbers.begin(), numbers.end());
  return crc32_of(std::as_bytes(std::span(rounded)));
}

/// Resolved numbers may differ in their last digits from one machine or release to another.
bool same_setting(const std::string& one, const std::string& other) {
  std::istringstream first(one);
  std::istringstream second(other);
  return std::equal(std::istream_iterator<std::string>(first), {}, std::istream_iterator<std::string>(second),
                    {}, [](const std::string& a, const std::string& b) {
                      const double x = parse_number(a).value_or(NAN);
                      return a == b || std::abs(x - parse_number(b).value_or(NAN)) <= 1e-12 * std::abs(x);
                    });
}

}  // namespace

RunIdentity identity_of(ScanToVolume& job) {
  const Communicator& world = job.session().world();
  const Extent extent = job.input().used().extent();
  Checksum own = 0;
  const Index spare_bytes = world.min(job.planner().planner().model().machine().memory);
  world.agree([&] {
    job.session().profile().measure(Phase::checkpoint, [&] {
      const Range seen = job.planner().seen_rows().shifted(job.task().first_row);
      const Index bin = job.setup().binning.rows;
      const Range rows = with_margin({seen.first * bin, seen.end * bin},
                                     rows_reached(job.input().corrections()), extent.rows);
      if (!seen.empty())
        own = checksum_of_scan(job.input().used(), {rows, world.size(), world.rank(), spare_bytes});
    });
  });
  RunIdentity identity = settings_of(job.options());
  for (const char* key :
       {"scan", "flats", "darks", "angles", "vectors", "precision", "tolerance", "time-limit"})
    identity.erase(key);
  identity.try_emplace("projector", "fast");
  if (identity.contains("start") && identity["start"] != "fbp") identity["start"] = "a file";
  identity[kDataKey] =
      fmt::format("{} {} {} {}", extent.planes, extent.rows, extent.columns, world.wrapping_sum(own));
  identity[kViewsKey] = std::to_string(checksum_of_views(job.setup().resolved.spec));
  return identity;
}

void require_same_run(const RunIdentity& stored, const RunIdentity& own, bool slices_finished,
                      const std::string& checkpoint) {
  const auto value = [](const RunIdentity& identity, const std::string& key) {
    return identity.contains(key) ? identity.at(key) : "not given";
  };
  RunIdentity both = stored;
  both.insert(own.begin(), own.end());
  // Settings come first, since they decide which of the data is summed.
  for (const auto& [key, unused] : both) {
    if (key == kDataKey || key == kViewsKey || (key == "iterations" && !slices_finished) ||
        same_setting(value(stored, key), value(own, key)))
      continue;
    throw InputError(
        "the checkpoint {} is from other settings: --{} is {} there, and {} here. Use its settings, or "
        "another --checkpoint",
        checkpoint, key, value(stored, key), value(own, key));
  }
  for (const std::string& key : {kDataKey, kViewsKey}) {
    if (value(stored, key) != value(own, key))
      throw InputError(
          "the checkpoint {} is from other {}. Give those that it was made from, or another --checkpoint",
          checkpoint, key);
  }
}

}  // namespace strata
