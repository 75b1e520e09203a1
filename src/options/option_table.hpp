// The one table of options. Flags, deck keys, the library's keywords, the help and the stored settings all
// follow from it.
#pragma once

#include <map>

#include "options/option_field.hpp"

namespace strata::internal {

/// What becomes of an option's value once a run has used it.
enum class Record {
  none,     ///< it does not shape the result, and is not stored
  stored,   ///< it is stored with the result, but may differ when a run resumes from a checkpoint
  matched,  ///< it is stored, and a run resumes only if it is the same
};

/// One row of the table, tied to a field of one Config.
struct Option {
  std::string key;  ///< as a deck spells it, such as "voxel-size"
  OptionField field;
  Record record;
  /// One word for each value, as "NX NY NZ", or the choices, as "auto|cuda|cpu".
  std::string form;
  std::string heading;  ///< under which the help lists it
  const char* help;     ///< it may mention other options, as a message does

  /// Whether it names what a command reads, and so is given without a flag.
  bool is_positional() const {
    return key == "scan" || key == "volume" || key == "volumes" || key == "folder";
  }
  bool takes_any_count() const { return form == "PATH..."; }
  bool is_switch() const { return form == "true|false"; }

  /// Checks `value` and sets the field. `where` names its source, for the InputError.
  void assign(const GivenValue& value, const std::string& where) const {
    field.parse({value, key, form, where});
  }

  /// Nothing if the field is not set, or holds an array or a list of the library's caller.
  std::optional<Setting> setting() const { return field.setting(form); }
};

/// The options that `config.entry_point` takes. They point into `config`.
std::vector<Option> option_table(Config& config);

/// Null if the table has no such key.
const Option* find_option(const std::vector<Option>& table, const std::string& key);

/// The table's key for one that a user typed, in any letter case and perhaps with _ for -.
std::string option_key(const std::string& typed);

/// The settings that are set, among those that are recorded at least as strictly as `least`.
std::map<std::string, Setting> recorded_settings(Config config, Record least = Record::stored);

}  // namespace strata::internal
