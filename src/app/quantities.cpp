#include "app/quantities.hpp"

#include <array>
#include <cmath>
#include <map>
#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/number_table.hpp"

namespace strata {
namespace {

constexpr double kLargest = 1e18;
constexpr double kMinute = 60;
constexpr double kHour = 3600;
constexpr double kDay = 86400;

/// NaN unless it is a number from 0 up, perhaps with spaces around.
double amount(const std::string& text) {
  std::string word;
  std::string more;
  std::istringstream(text) >> word >> more;
  const double value = parse_number(word).value_or(NAN);
  return more.empty() && value >= 0 ? value : NAN;
}

double with_unit(const std::string& text, const std::map<std::string, double>& units) {
  const std::size_t split = text.find_last_of("0123456789. ") + 1;
  const auto unit = units.find(lower_case(text.substr(split)));
  return unit == units.end() ? NAN : amount(text.substr(0, split)) * unit->second;
}

std::vector<double> amounts(const std::string& text, char separator) {
  std::vector<double> values;
  std::istringstream parts(text + separator);
  for (std::string part; std::getline(parts, part, separator);) values.push_back(amount(part));
  return values;
}

double clock_seconds(const std::string& text) {
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string::npos;
  const std::vector<double> parts = amounts(text.substr(dash + 1), ':');
  constexpr std::array kUnits{kHour, kMinute, 1.};
  if (parts.size() > kUnits.size()) return NAN;
  double seconds = has_days ? kDay * amount(text.substr(0, dash)) : 0;
  for (std::size_t i = 0; i < parts.size(); ++i)
    seconds += parts[i] * kUnits.at(has_days ? i : i + kUnits.size() - parts.size());
  return seconds;
}

}  // namespace

std::optional<Index> parse_bytes(const std::optional<std::string>& text, const char* flag) {
  if (!text) return std::nullopt;
  std::map<std::string, double> units{{"", 1}, {"b", 1}};
  int power = 0;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    units[prefix] = units[prefix + "ib"] = std::pow(1024, ++power);
    units[prefix + "b"] = std::pow(1000, power);
  }
  const double bytes = with_unit(*text, units);
  if (!(bytes >= 1 && bytes < kLargest))
    throw InputError("{} is '{}'. Give a size above 0, such as 512MiB or 64GiB", flag, *text);
  return static_cast<Index>(bytes);
}

std::optional<double> parse_seconds(const std::optional<std::string>& text, const char* flag) {
  if (!text) return std::nullopt;
  double seconds =
      with_unit(*text, {{"", 1}, {"s", 1}, {"m", kMinute}, {"min", kMinute}, {"h", kHour}, {"d", kDay}});
  if (std::isnan(seconds)) seconds = clock_seconds(*text);
  if (!(seconds > 0 && seconds < kLargest))
    throw InputError("{} is '{}'. Give a time above 0, such as 90s, 30m, 2h or 1:30:00", flag, *text);
  return seconds;
}

std::vector<Index> parse_indices(const std::string& text, const char* flag) {
  std::vector<Index> indices;
  for (const double value : amounts(text, ',')) {
    if (!(value == std::floor(value) && value < kLargest))
      throw InputError("{} is '{}'. Give whole numbers with commas between them", flag, text);
    indices.push_back(static_cast<Index>(value));
  }
  return indices;
}

}  // namespace strata
