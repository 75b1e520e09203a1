#include "api/settings.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace strata {
namespace {

std::string label_of(const std::string& name) { return fmt::format("`{}`", name); }

void assign_value(Options& options, const OptionSpec& spec, const Value& value, const std::string& where) {
  const auto words = [&]<class T>(const T& given) -> std::vector<std::string> {
    if constexpr (std::is_same_v<T, InputArray>) {
      if (spec.name != "flats" && spec.name != "darks" && spec.name != "start")
        throw InputError("{} is an array. Give {}", where, spec.form);
      return {label_of(spec.name)};
    } else if constexpr (std::is_same_v<T, std::vector<double>>) {
      if (spec.name == "angles" || spec.name == "vectors") {
        options.lists[spec.name] = given;
        return {label_of(spec.name)};
      }
      std::vector<std::string> numbers(given.size());
      std::ranges::transform(given, numbers.begin(), [](double number) { return fmt::format("{}", number); });
      return numbers;
    } else {
      return {fmt::format("{}", given)};
    }
  };
  spec.assign(std::visit(words, value), where);
}

}  // namespace

Options options_from(const Settings& settings, const CallKeys& keys) {
  Options options;
  options.command = keys.command;
  const std::vector<OptionSpec> table = option_table(options);
  std::set<std::string> seen;
  for (const auto& [key, value] : settings) {
    const std::string name = option_name(key);
    const auto spec = std::ranges::find(table, name, &OptionSpec::name);
    if (spec == table.end() || keys.excepted.contains(name) ||
        !(keys.taken.contains(name) || keys.taken.contains(spec->group))) {
      throw InputError("'{}' is not a setting of {}. Use those that its documentation lists", key, keys.call);
    }
    if (!seen.insert(name).second)
      throw InputError("'{}' sets {} a second time. Keep one of the two", key, name);
    assign_value(options, *spec, value, fmt::format("'{}'", key));
  }
  return options;
}

Settings settings_from(const Options& options) {
  Settings settings;
  for_each_stored(options, [&]<class T>(const OptionSpec& spec, const T& value) {
    if (spec.is_positional() || options.array(spec.name) || options.lists.contains(spec.name)) return;
    if constexpr (kIsList<T>) {
      settings[underscored(spec.name)] = std::vector<double>(value.begin(), value.end());
    } else {
      settings[underscored(spec.name)] = value;
    }
  });
  return settings;
}

}  // namespace strata
