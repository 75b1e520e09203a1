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

std::vector<std::string> parts_of(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(trimmed(part, " "));
  return parts;
}

std::vector<double> amounts(const std::string& text, char separator) {
  std::vector<double> values;
  for (const std::string& part : parts_of(text, separator)) values.push_back(amount(part));
  return values;
}

/// The range and the step of "N" or "FIRST:END[:STEP]"; nothing unless it has some of `count` things and no
/// more.
std::optional<std::pair<Range, Index>> stepped_range(const std::string& text, Index count) {
  const std::vector<std::string> parts = parts_of(text, ':');
  std::array numbers{0., static_cast<double>(count), 1.};
  if (parts.size() > numbers.size() || text.empty()) return std::nullopt;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].empty()) numbers.at(i) = amount(parts[i]);
    if (!(numbers.at(i) == std::floor(numbers.at(i)) && numbers.at(i) < kLargest)) return std::nullopt;
  }
  const Range range{static_cast<Index>(numbers[0]),
                    static_cast<Index>(parts.size() == 1 ? numbers[0] + 1 : numbers[1])};
  if (range.empty() || range.end > count || numbers[2] < 1) return std::nullopt;
  return std::pair(range, static_cast<Index>(numbers[2]));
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

std::vector<double> parse_reals(const std::string& text, char separator, const char* flag) {
  std::vector<double> values;
  for (const std::string& part : parts_of(text, separator)) {
    values.push_back(parse_number(part).value_or(NAN));
    if (!std::isfinite(values.back()))
      throw InputError("{} is '{}'. Give numbers with '{}' between them", flag, text, separator);
  }
  return values;
}

Range parse_range(const std::string& text, Index count, const char* flag) {
  const auto range = stepped_range(text, count);
  if (!range || range->second != 1)
    throw InputError("{} is '{}'. Give FIRST:END within 0:{}, where END is left out", flag, text, count);
  return range->first;
}

std::vector<Index> parse_selection(const std::string& text, Index count, const char* flag) {
  std::vector<bool> chosen(count);
  for (const std::string& part : parts_of(text, ',')) {
    const auto range = stepped_range(part, count);
    if (!range)
      throw InputError("{} has '{}'. Give numbers or FIRST:END[:STEP] within 0:{}, with commas between them",
                       flag, part, count);
    for (Index i = range->first.first; i < range->first.end; i += range->second) chosen[i] = true;
  }
  std::vector<Index> indices;
  for (Index i = 0; i < count; ++i) {
    if (chosen[i]) indices.push_back(i);
  }
  return indices;
}

}  // namespace strata
