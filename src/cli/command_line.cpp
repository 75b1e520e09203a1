#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <set>

#include "cli/commands.hpp"
#include "cli/front_end.hpp"
#include "core/version.hpp"
#include "options/deck.hpp"

namespace strata::internal {
namespace {

std::string flag_of(const Option& option) { return option.is_positional() ? option.key : "--" + option.key; }

/// CLI11 only collects the words. Option::assign() gives them their meaning.
void declare_options(CLI::App* parser, const Command& command) {
  parser->footer(fmt::format("Defaults are in brackets. An option overrides what the file says.\nExample: {}",
                             command.example));
  parser->add_option("--config", "A TOML deck, whose keys are the names of these options; flags win")
      ->type_name("FILE");
  Config unused;
  unused.entry_point = command.entry_point;
  for (const Option& option : option_table(unused)) {
    const std::string names = (option.key == "output" ? "-o," : "") + flag_of(option);
    const std::string help = with_flags(mark_options(option.help));
    constexpr int kAnyCount = -1;
    const auto most_words =
        option.takes_any_count() ? kAnyCount : static_cast<int>(1 + std::ranges::count(option.form, ' '));
    CLI::Option* declared =
        option.is_switch() ? parser->add_flag(names, help)
                           : parser->add_option(names, help)->type_name(option.form)->expected(1, most_words);
    if (option.takes_any_count()) declared->allow_extra_args();
    declared->group(option.heading);
  }
}

bool is_required(const Option& option, const Config& request) {
  if (request.entry_point == EntryPoint::plan) return false;
  return (option.is_positional() && !request.batch.watch) ||
         (option.key == "output" && request.entry_point != EntryPoint::center && !request.filter.fsc);
}

Config request_of(const CLI::App& parser, const Command& command) {
  Config request;
  request.entry_point = command.entry_point;
  if (parser.count("--config") > 0)
    request = read_deck(parser["--config"]->results().front(), command.entry_point);
  const std::vector<Option> table = option_table(request);
  for (const Option& option : table) {
    if (const CLI::Option* given = parser[flag_of(option)]; given->count() > 0)
      option.assign(given->results(), flag_of(option));
  }
  for (const Option& option : table) {
    if (is_required(option, request) && !option.setting())
      throw InputError("no {} is named. Give it as in: {}", option.key, command.example);
  }
  return request;
}

/// The words after the program's name, last first, as CLI11 takes them. CLI11 would take a number such as -.5
/// for a flag, so that is given its leading zero.
std::vector<std::string> reversed_words(int argc, const char* const* argv) {
  std::vector<std::string> words;
  for (int i = argc - 1; i > 0; --i) {
    std::string& word = words.emplace_back(argv[i]);
    if (word.starts_with("-.") && word.find_first_of("0123456789") == 2) word.insert(1, "0");
  }
  return words;
}

}  // namespace

ParsedCommandLine parse_command_line(int argc, const char* const* argv) {
  CLI::App program(
      "Strata reconstructs tomography scans on CPUs and GPUs. Run it directly, or under mpirun or srun.",
      "strata");
  constexpr std::size_t kHelpColumn = 34;
  program.get_formatter()->column_width(kHelpColumn);
  program.set_version_flag("--version", fmt::format("strata {}", kVersion));
  program.require_subcommand(0, 1);
  const std::set<std::string> words(argv, argv + argc);
  for (const Command& command : kCommands) {
    CLI::App* parser = program.add_subcommand(name_of(command.entry_point), command.summary);
    // Declaring the options of all commands would take most of a short run's time.
    if (words.contains(parser->get_name())) declare_options(parser, command);
  }
  program.footer(
      "'strata COMMAND --help' lists a command's options.\nExit status: 0 done, 2 bad input, 1 failure while "
      "running, 75 stopped early with a checkpoint.");
  try {
    program.parse(reversed_words(argc, argv));
  } catch (const CLI::CallForVersion& version) {
    return fmt::format("{}\n", version.what());
  } catch (const CLI::Success&) {
    return program.help();
  } catch (const CLI::ParseError& error) {
    const auto commands = program.get_subcommands();
    throw InputError("{}. See 'strata {}--help'", error.what(),
                     commands.empty() ? "" : commands.front()->get_name() + " ");
  }
  for (const Command& command : kCommands) {
    if (const char* name = name_of(command.entry_point); program.got_subcommand(name))
      return request_of(*program.get_subcommand(name), command);
  }
  throw InputError("no command is named. See 'strata --help'");
}

}  // namespace strata::internal
