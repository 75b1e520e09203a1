#include "pipeline/choices.hpp"

#include <sstream>

#include "core/text.hpp"
#include "options/option_table.hpp"

namespace strata::internal {

void Choices::decide(Config& settings, const std::function<void()>& find) {
  const Communicator& world = session_.world();
  const Stopwatch watch;
  world.on_rank_zero([&] { session_.profile().measure(Phase::correct, find); });
  std::istringstream lines(world.broadcast(std::exchange(pending_, {})));
  const std::vector<Option> table = option_table(settings);
  for (std::string key, value; std::getline(lines, key) && std::getline(lines, value);)
    find_option(table, key)->assign(std::vector{value}, key);
  seconds_ += watch.seconds();
}

void Choices::set(const std::string& key, const std::string& value) { pending_ += key + '\n' + value + '\n'; }

void Choices::set(const std::string& key, const std::string& value, const std::string& evidence) {
  set(key, value);
  note(mark_options(value == "true" ? fmt::format("<<{}>>", key) : fmt::format("<<{}={}>>", key, value)) +
       ", since " + evidence);
}

void Choices::decline(const std::string& what, const std::string& evidence) {
  lines_.emplace_back("Left out", what + ", since " + evidence);
}

void Choices::describe(const Log& log) const {
  for (const auto& [label, text] : lines_) log.line(label, text);
  if (!lines_.empty()) log.line("", "choosing took " + format_duration(seconds_));
}

std::string percent(double share) {
  const double value = std::round(1e5 * share) / 1e3 + 0.;
  return std::abs(value) >= 10 ? fmt::format("{:.0f}%", value) : fmt::format("{:.2g}%", value);
}

}  // namespace strata::internal
