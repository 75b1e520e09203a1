#include "core/host.hpp"

#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace strata {
namespace {

constexpr Index kUnlimited = std::numeric_limits<Index>::max();

/// The value of a "Key: 123 kB" line, in bytes.
Index proc_entry(const char* file, const std::string& key, Index otherwise) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(key)) return std::stoll(line.substr(key.size())) * 1024;
  }
  return otherwise;
}

/// The tightest limit from `group` up to the root; a group without one holds "max" or no such file.
Index tightest_limit(std::filesystem::path folder, const std::filesystem::path& group, const char* file) {
  Index tightest = kUnlimited;
  for (const auto& step : group) {
    folder /= step.relative_path();
    if (Index limit = 0; std::ifstream(folder / file) >> limit) tightest = lesser(tightest, limit);
  }
  return tightest;
}

Index cgroup_limit() {
  std::ifstream stream("/proc/self/cgroup");
  Index limit = kUnlimited;
  for (std::string line; std::getline(stream, line);) {
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) limit = lesser(limit, tightest_limit("/sys/fs/cgroup", group, "memory.max"));
    if (line.find(":memory:") != std::string::npos) {
      limit = lesser(limit, tightest_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return limit;
}

}  // namespace

Index host_memory_available() {
  return lesser(proc_entry("/proc/meminfo", "MemAvailable:", kUnlimited), cgroup_limit());
}

Index host_memory_peak() { return proc_entry("/proc/self/status", "VmHWM:", 0); }

}  // namespace strata
