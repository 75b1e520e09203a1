// Turns what rank 0 finds in a scan into settings on every rank, and keeps the evidence for the log.
#pragma once

#include <algorithm>

#include "runtime/session.hpp"

namespace strata::internal {

class Choices {
 public:
  explicit Choices(Session& session) : session_(session) {}

  /// Collective. Runs `find` on rank 0, and applies what it has set() to `settings` on every rank.
  void decide(Config& settings, const std::function<void()>& find);

  /// `value` is as a user would type it. Each `evidence` and `text` comes from format_message().
  void set(const std::string& key, const std::string& value, const std::string& evidence);
  /// The same, where the value only records what has been said already.
  void set(const std::string& key, const std::string& value);
  void note(const std::string& text) { lines_.emplace_back("Chosen", text); }
  /// Says why a correction is not made.
  void decline(const std::string& what, const std::string& evidence);

  /// Collective. Gives every rank the `values` of rank 0.
  template <class T>
  void share(std::vector<T>& values) const {
    const std::string bytes =
        session_.world().broadcast({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
    values.resize(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  }

  void describe(const Log& log) const;

 private:
  Session& session_;
  std::string pending_;  ///< keys and values, each on a line
  std::vector<std::pair<std::string, std::string>> lines_;
  double seconds_ = 0;
};

/// A share as a percentage of two digits, as in "0.35%".
std::string percent(double share);

}  // namespace strata::internal
