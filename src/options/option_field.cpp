#include "options/option_field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/length_units.hpp"
#include "io/number_table.hpp"

namespace strata::internal {
namespace {

std::size_t count_in(const GivenValue& value) {
  if (const auto* words = std::get_if<std::vector<std::string>>(&value)) return words->size();
  if (const auto* numbers = std::get_if<std::vector<double>>(&value)) return numbers->size();
  return 1;
}

/// A deck or a keyword may have a list where the command line has commas.
bool takes_commas(const std::string& form) { return form == "LIST" || form.ends_with(",..."); }

/// These are the forms of a length and of a point.
bool is_in_millimetres(const std::string& form) { return form == "MM" || form == "X Y Z"; }

std::string label_of(const OptionInput& input) { return fmt::format("`{}`", input.key); }

}  // namespace

void OptionInput::check_count() const {
  if (std::holds_alternative<Frames>(value)) throw InputError("{} is an array. Give {}", where, form);
  const auto count = static_cast<Index>(count_in(value));
  if (count != 1 + std::ranges::count(form, ' ') && !(count > 1 && takes_commas(form)))
    throw InputError("{} has {}. Give {}", where, counted(count, "value"), form);
}

bool OptionInput::is_word(const char* wanted) const {
  const auto* words = std::get_if<std::vector<std::string>>(&value);
  return words != nullptr && words->size() == 1 && lower_case(words->front()) == wanted;
}

std::string OptionInput::word(std::size_t position) const {
  if (const bool* truth = std::get_if<bool>(&value)) return *truth ? "true" : "false";
  if (numbers() != nullptr) return fmt::format("{}", numbers()->at(position));
  return std::get<std::vector<std::string>>(value).at(position);
}

std::string OptionInput::text() const {
  check_count();
  std::string joined = word(0);
  for (std::size_t position = 1; position < count_in(value); ++position)
    joined.append(",").append(word(position));
  if (joined.empty()) throw InputError("{} is empty. Give {}", where, form);
  return joined;
}

std::size_t OptionInput::choice() const {
  const std::vector<std::string> choices = choices_in(form);
  const auto chosen = std::ranges::find(choices, lower_case(text()));
  if (chosen == choices.end()) throw InputError("{} is '{}'. Give {}", where, text(), form);
  return chosen - choices.begin();
}

double OptionInput::real(std::size_t position) const {
  check_count();
  const bool is_length = is_in_millimetres(form);
  const double number =
      numbers() != nullptr
          ? numbers()->at(position)
          : (is_length ? parse_length(word(position)) : parse_number(word(position))).value_or(NAN);
  if (!std::isfinite(number)) {
    throw InputError("{} is '{}'. Give a finite number, with a point as the decimal mark{}", where,
                     word(position), is_length ? ". It is in mm, unless nm, um, mm, cm or m follows it" : "");
  }
  return number;
}

Index OptionInput::whole(std::size_t position) const {
  constexpr double kLargestExactInteger = 9e15;
  const double number = real(position);
  if (number != std::floor(number) || number < 0 || number > kLargestExactInteger)
    throw InputError("{} is {}. Give a whole number from 0 to {:g}", where, word(position),
                     kLargestExactInteger);
  return static_cast<Index>(number);
}

std::vector<std::string> choices_in(const std::string& form) {
  std::vector<std::string> choices;
  std::istringstream stream(form);
  for (std::string choice; std::getline(stream, choice, '|');) choices.push_back(choice);
  return choices;
}

void parse_into(bool& field, const OptionInput& input) {
  field = choices_in(input.form).at(input.choice()) == "true";
}

void parse_into(std::string& field, const OptionInput& input) { field = input.text(); }

void parse_into(std::vector<std::string>& field, const OptionInput& input) {
  field = std::get<std::vector<std::string>>(input.value);
  if (field.empty() || std::ranges::count(field, "") > 0)
    throw InputError("{} is empty. Give {}", input.where, input.form);
}

void parse_into(double& field, const OptionInput& input) { field = input.real(); }

void parse_into(Index& field, const OptionInput& input) {
  if (input.form.find('|') != std::string::npos && parse_number(choices_in(input.form).back()))
    input.choice();  // only some numbers are allowed
  field = input.whole();
}

void parse_into(std::array<double, 2>& field, const OptionInput& input) {
  field = {input.real(0), input.real(1)};
}

void parse_into(std::array<Index, 3>& field, const OptionInput& input) {
  field = {input.whole(0), input.whole(1), input.whole(2)};
}

void parse_into(Vec3& field, const OptionInput& input) {
  // The library has no lists of words, so there a point with units is one text, as "0 0 20um".
  GivenValue value = input.value;
  if (auto* words = std::get_if<std::vector<std::string>>(&value); words != nullptr && words->size() == 1) {
    std::istringstream stream(words->front());
    words->assign(std::istream_iterator<std::string>(stream), {});
  }
  const OptionInput point{value, input.key, input.form, input.where};
  field = {point.real(0), point.real(1), point.real(2)};
}

void parse_into(Detector& field, const OptionInput& input) { field = {input.whole(0), input.whole(1)}; }

void parse_into(ImageSource& field, const OptionInput& input) {
  const Frames* array = std::get_if<Frames>(&input.value);
  field = array != nullptr ? ImageSource{label_of(input), *array} : ImageSource{input.text()};
}

void parse_into(NumberSource& field, const OptionInput& input) {
  if (input.numbers() != nullptr) {
    field = {label_of(input), std::make_shared<const std::vector<double>>(*input.numbers())};
    return;
  }
  field = {input.text()};
  const std::size_t colon = field.name.find(':');
  if (colon == std::string::npos || !input.form.ends_with("FIRST:LAST")) return;
  const auto first = parse_number(field.name.substr(0, colon));
  const auto last = parse_number(field.name.substr(colon + 1));
  if (first && last) field.range = {*first, *last};
}

void parse_into(SlabConfig& field, const OptionInput& input) {
  field = {input.is_word("even"), {}};
  if (field.even || input.is_word("auto")) return;
  if (input.numbers() != nullptr) return parse_into(field.first_slices, input);
  field.first_slices.emplace(input.key, lower_case(input.text()));
}

void parse_into(std::optional<StartConfig>& field, const OptionInput& input) {
  field.reset();
  if (input.is_word("zero")) return;
  StartConfig& start = field.emplace();
  if (!input.is_word("fbp")) parse_into(start.volume, input);
}

OptionField OptionField::center_or_auto(GeometryConfig* geometry) {
  OptionField field(&geometry->orbit.center);
  field.parse = [geometry](const OptionInput& input) {
    geometry->searches_axis = input.is_word("auto");
    geometry->orbit.center = geometry->searches_axis ? std::nullopt : std::optional(input.real());
  };
  return field;
}

OptionField OptionField::scans(Config* config) {
  OptionField field(&config->scan.source);
  field.parse = [config](const OptionInput& input) {
    parse_into(config->batch.scans, input);
    config->scan.source = {config->batch.scans.front()};
  };
  return field;
}

std::optional<Setting> setting_of(const std::vector<std::string>& field) {
  return field.empty() ? std::nullopt : std::optional<Setting>(field);
}

std::optional<Setting> setting_of(bool field) { return field ? std::optional<Setting>(true) : std::nullopt; }

std::optional<Setting> setting_of(const std::array<double, 2>& field) {
  return std::vector(field.begin(), field.end());
}

std::optional<Setting> setting_of(const std::array<Index, 3>& field) {
  return std::vector(field.begin(), field.end());
}

std::optional<Setting> setting_of(const Vec3& field) { return std::vector{field.x, field.y, field.z}; }

std::optional<Setting> setting_of(const Detector& field) { return std::vector{field.columns, field.rows}; }

std::optional<Setting> setting_of(const ImageSource& field) {
  return field.array ? std::nullopt : std::optional<Setting>(field.name);
}

std::optional<Setting> setting_of(const NumberSource& field) {
  return field.list ? std::nullopt : std::optional<Setting>(field.name);
}

std::optional<Setting> setting_of(const SlabConfig& field) {
  return field.even ? std::string("even") : setting_of(field.first_slices);
}

std::optional<Setting> setting_of(const StartConfig& field) {
  return field.volume ? setting_of(field.volume) : std::string("fbp");
}

}  // namespace strata::internal
