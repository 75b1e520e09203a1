#include "io/number_table.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <regex>

#include "core/error.hpp"
#include "core/text.hpp"

namespace strata {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kSpace = " \t\"'";

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

/// An empty cell before another is kept, as an empty word: it would shift the columns after it.
std::vector<std::string> words_of(std::string line) {
  // A spreadsheet's error value is no comment: it stands where a number should.
  static const std::regex comment(R"(#(?!N/A|[A-Z/0]{3,5}[!?]))");
  if (std::smatch found; line.find('#') != std::string::npos && std::regex_search(line, found, comment))
    line.erase(found.position());
  // Spreadsheets separate by semicolons where the comma is the decimal mark.
  const bool semicolons = line.find(';') != std::string::npos;
  if (semicolons) std::replace(line.begin(), line.end(), ',', '.');
  std::vector<std::string> words;
  bool gap = false;
  for (const std::string_view cell : split(line, semicolons ? ";" : ",")) {
    std::vector<std::string_view> parts = split(cell, kSpace);
    std::erase(parts, "");
    if (gap && !parts.empty()) words.emplace_back();
    words.insert(words.end(), parts.begin(), parts.end());
    gap = parts.empty();
  }
  return words;
}

/// It has a real word, and at most half of it is numbers. A mistyped row is not one, and so is reported.
bool is_heading(const std::vector<std::string>& words) {
  const auto is_number = [](const std::string& word) { return parse_number(word).has_value(); };
  const auto is_text = [&](const std::string& word) {
    const bool starts_with_letter = std::isalpha(static_cast<unsigned char>(word[0])) != 0;
    return !word.empty() && word[0] != '#' && !is_number(word) &&
           (starts_with_letter || word.find_first_of("0123456789") == std::string::npos);
  };
  return std::any_of(words.begin(), words.end(), is_text) &&
         2 * std::count_if(words.begin(), words.end(), is_number) <= count_of(words);
}

bool reorders(std::vector<std::string> heading, const std::vector<std::string>& columns) {
  std::transform(heading.begin(), heading.end(), heading.begin(), lower_case);
  const auto is_column = [&](const std::string& word) {
    return std::find(columns.begin(), columns.end(), word) != columns.end();
  };
  return std::all_of(heading.begin(), heading.end(), is_column) &&
         std::mismatch(heading.begin(), heading.end(), columns.begin(), columns.end()).first != heading.end();
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::string read_text_file(const std::filesystem::path& path) {
  constexpr Index kMostBytes = Index{512} << 20;
  if (std::filesystem::is_directory(path))
    throw InputError("{} is a folder. Give a text file", path.string());
  std::ifstream stream(path, std::ios::binary);
  if (!stream)
    throw InputError("cannot open {}: {}. Check the path and its permissions", path.string(),
                     std::strerror(errno));
  std::string text;
  std::string block(std::size_t{1} << 16, '\0');
  while (stream.read(block.data(), count_of(block)).gcount() > 0) {
    const std::string_view read(block.data(), stream.gcount());
    if (read.find('\0') != std::string::npos || count_of(text) > kMostBytes) {
      throw InputError("{} is not UTF-8 text of at most {}. Save it as plain UTF-8 text", path.string(),
                       format_bytes(kMostBytes));
    }
    text += read;
  }
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

NumberTable parse_number_table(std::string text, const std::string& source, Index least, Index most,
                               const std::string& row_help, const std::vector<std::string>& columns) {
  const bool has_line_feeds = text.find('\n') != std::string::npos;
  std::replace(text.begin(), text.end(), '\r', has_line_feeds ? ' ' : '\n');
  NumberTable table;
  std::optional<std::pair<Index, Index>> misfit;  // the first line of the wrong length, and that length
  Index number = 0;
  for (const std::string_view line : split(text, "\n")) {
    ++number;
    const std::vector<std::string> words = words_of(std::string(line));
    if (words.empty()) continue;
    if (table.empty() && is_heading(words)) {
      if (reorders(words, columns))
        throw InputError(
            "the header on line {} of {} has its columns in another order. Each line should hold {}", number,
            source, row_help);
      continue;
    }
    std::vector<double>& row = table.emplace_back();
    for (const std::string& word : words) {
      const auto value = parse_number(word);
      if (!value || !std::isfinite(*value))
        throw InputError(
            "line {} of {} holds '{:.40}', which is not a finite number. Each line should hold {}", number,
            source, word, row_help);
      row.push_back(*value);
    }
    if (!misfit && (count_of(row) < least || count_of(row) > most)) misfit = {number, count_of(row)};
  }
  if (table.empty()) throw InputError("{} holds no numbers. Each line should hold {}", source, row_help);
  if (most == 1 && table.size() == 1) {
    const std::vector<double> line = std::move(table.front());
    table.clear();
    for (const double value : line) table.push_back({value});
  } else if (misfit) {
    throw InputError("line {} of {} holds {}. Each line should hold {}, with a point as the decimal mark",
                     misfit->first, source, counted(misfit->second, "number"), row_help);
  }
  return table;
}

NumberTable read_number_table(const std::filesystem::path& path, Index least, Index most,
                              const std::string& row_help, const std::vector<std::string>& columns) {
  return parse_number_table(read_text_file(path), path.string(), least, most, row_help, columns);
}

std::vector<double> read_numbers(const std::filesystem::path& path, Index per_line,
                                 const std::string& row_help) {
  std::vector<double> numbers;
  for (const auto& row : read_number_table(path, per_line, per_line, row_help))
    numbers.insert(numbers.end(), row.begin(), row.end());
  return numbers;
}

}  // namespace strata
