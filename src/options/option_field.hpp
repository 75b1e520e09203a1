// Converts between what a user gives for an option and the typed field of a Config that holds it.
//
// Each type of field has a parse_into(), which checks the user's value and sets the field, and a
// setting_of(), which gives the value back in the form in which it is stored.
#pragma once

#include <concepts>
#include <functional>
#include <variant>

#include "options/config.hpp"

namespace strata::internal {

/// Flags and decks give words. The library's callers may also give numbers, a truth value or an array.
using GivenValue = std::variant<std::vector<std::string>, std::vector<double>, bool, Frames>;

/// A value as decks and the library's reports hold it.
using Setting = std::variant<bool, Index, double, std::string, std::vector<Index>, std::vector<double>,
                             std::vector<std::string>>;

/// A value on its way into a field. Each method throws an InputError if the value is not of the kind asked
/// for.
struct OptionInput {
  const GivenValue& value;
  const std::string& key;
  const std::string& form;   ///< see Option
  const std::string& where;  ///< names the flag, the deck's line or the keyword, for messages

  /// Null unless the value is a list of numbers.
  const std::vector<double>* numbers() const { return std::get_if<std::vector<double>>(&value); }

  /// The one word of the value. A list is joined by commas if the form has those.
  std::string text() const;
  /// The position of that word among the form's choices, in any letter case.
  std::size_t choice() const;
  /// Whether the value is that one word, in any letter case.
  bool is_word(const char* wanted) const;
  double real(std::size_t position = 0) const;
  Index whole(std::size_t position = 0) const;

 private:
  std::string word(std::size_t position) const;
  void check_count() const;
};

void parse_into(bool& field, const OptionInput& input);
void parse_into(std::string& field, const OptionInput& input);
/// Any number of words, for a form that ends in "...".
void parse_into(std::vector<std::string>& field, const OptionInput& input);
void parse_into(double& field, const OptionInput& input);
void parse_into(Index& field, const OptionInput& input);
void parse_into(std::array<double, 2>& field, const OptionInput& input);
void parse_into(std::array<Index, 3>& field, const OptionInput& input);
void parse_into(Vec3& field, const OptionInput& input);
void parse_into(Detector& field, const OptionInput& input);
void parse_into(ImageSource& field, const OptionInput& input);
void parse_into(NumberSource& field, const OptionInput& input);
void parse_into(SlabConfig& field, const OptionInput& input);
void parse_into(std::optional<StartConfig>& field, const OptionInput& input);

template <class T>
void parse_into(std::optional<T>& field, const OptionInput& input) {
  if constexpr (std::is_enum_v<T>) {
    field = static_cast<T>(input.choice());
  } else if constexpr (std::derived_from<T, Quantity>) {
    if constexpr (std::constructible_from<T, std::string, std::vector<double>>) {
      if (const auto* numbers = input.numbers(); numbers != nullptr && !numbers->empty()) {
        field.emplace(input.key, *numbers);
        return;
      }
    }
    field.emplace(input.key, input.text());
  } else {
    parse_into(field.emplace(), input);
  }
}

template <class T>
void parse_into(Tunable<T>& field, const OptionInput& input) {
  field = {{}, input.is_word("auto"), input.is_word("none")};
  if (!field.is_given()) parse_into(field.value, input);
}

/// Nothing for a value that is not stored: a switch that is off, and an array or list of the library's
/// caller.
std::optional<Setting> setting_of(bool field);
std::optional<Setting> setting_of(const std::array<double, 2>& field);
std::optional<Setting> setting_of(const std::array<Index, 3>& field);
std::optional<Setting> setting_of(const std::vector<std::string>& field);
std::optional<Setting> setting_of(const Vec3& field);
std::optional<Setting> setting_of(const Detector& field);
std::optional<Setting> setting_of(const ImageSource& field);
std::optional<Setting> setting_of(const NumberSource& field);
std::optional<Setting> setting_of(const SlabConfig& field);
std::optional<Setting> setting_of(const StartConfig& field);

/// The words of a form such as "auto|cuda|cpu".
std::vector<std::string> choices_in(const std::string& form);

template <class T>
std::optional<Setting> setting_of(const std::optional<T>& field) {
  if (!field) return std::nullopt;
  if constexpr (std::derived_from<T, Quantity>) {
    return field->text();
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return *field;
  } else {
    return setting_of(*field);
  }
}

inline std::optional<Setting> setting_of(const std::optional<bool>& field) {
  return setting_of(field.value_or(false));
}

template <class T>
std::optional<Setting> setting_of(const Tunable<T>& field) {
  if (field.is_automatic || field.is_declined) return std::string(field.is_automatic ? "auto" : "none");
  return setting_of(field.value);
}

/// A field of one Config, whatever its type.
struct OptionField {
  template <class T>
  OptionField(T* field)  // NOLINT(google-explicit-constructor): the table gives plain addresses
      : parse([field](const OptionInput& input) { parse_into(*field, input); }),
        setting([field](const std::string& form) -> std::optional<Setting> {
          if constexpr (requires { requires std::is_enum_v<typename T::value_type>; }) {
            if (!*field) return std::nullopt;
            return choices_in(form).at(static_cast<std::size_t>(**field));
          } else {
            return setting_of(*field);
          }
        }) {}

  /// The centre where it may also be "auto", which sets GeometryConfig::searches_axis.
  static OptionField center_or_auto(GeometryConfig* geometry);

  /// One scan or several. A reconstruction stores its own one.
  static OptionField scans(Config* config);

  std::function<void(const OptionInput&)> parse;
  std::function<std::optional<Setting>(const std::string& form)> setting;
};

}  // namespace strata::internal
