#include "app/command_line.hpp"

#include <CLI/CLI.hpp>
#include <set>

#include "app/deck.hpp"
#include "core/error.hpp"
#include "core/version.hpp"

namespace strata {
namespace {

std::string flag_of(const OptionSpec& spec) { return spec.is_positional() ? spec.name : "--" + spec.name; }

/// CLI11 only collects the words; OptionSpec::assign gives them meaning.
void declare_options(CLI::App* command, const CommandInfo& info) {
  command->footer(fmt::format(
      "Defaults are in brackets. An option overrides what the file says.\nExample: {}", info.example));
  command->add_option("--config", "A TOML deck, whose keys are the names of these options; flags win")
      ->type_name("FILE");
  Options unused;
  unused.command = info.command;
  for (const OptionSpec& spec : option_table(unused)) {
    const std::string names = (spec.name == "output" ? "-o," : "") + flag_of(spec);
    CLI::Option* option =
        std::holds_alternative<bool*>(spec.target)
            ? command->add_flag(names, spec.help)
            : command->add_option(names, spec.help)->type_name(spec.form)->expected(1, spec.value_count());
    option->group(spec.group);
  }
}

Options options_of(const CLI::App& command, Command which) {
  Options options;
  options.command = which;
  if (command.count("--config") > 0) read_deck(command["--config"]->results().front(), options);
  for (const OptionSpec& spec : option_table(options)) {
    if (const CLI::Option* given = command[flag_of(spec)]; given->count() > 0)
      spec.assign(given->results(), flag_of(spec));
  }
  for (const OptionSpec& spec : option_table(options)) {
    if (which != Command::plan &&
        (spec.is_positional() || (spec.name == "output" && which != Command::center && !options.fsc)) &&
        !*std::get<Options::Text*>(spec.target)) {
      throw InputError("no {} is named. Give it as in: {}", spec.name, info_of(which).example);
    }
  }
  return options;
}

}  // namespace

Request parse_command_line(int argc, const char* const* argv) {
  CLI::App program(
      "Strata reconstructs tomography scans on CPUs and GPUs. Run it directly, or under mpirun or srun.",
      "strata");
  constexpr std::size_t kHelpColumn = 34;
  program.get_formatter()->column_width(kHelpColumn);
  program.set_version_flag("--version", fmt::format("strata {}", kVersion));
  program.require_subcommand(0, 1);
  const std::set<std::string> words(argv, argv + argc);
  for (const CommandInfo& info : kCommands) {
    CLI::App* command = program.add_subcommand(info.name, info.summary);
    if (words.contains(info.name)) declare_options(command, info);  // the others would take most of the time
  }
  program.footer(
      "'strata COMMAND --help' lists a command's options.\nExit status: 0 done, 2 bad input, 1 failure while "
      "running, 75 stopped early with a checkpoint.");
  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    return fmt::format("{}\n", version.what());
  } catch (const CLI::Success&) {
    return program.help();
  } catch (const CLI::ParseError& error) {
    const auto commands = program.get_subcommands();
    throw InputError("{}. See 'strata {}--help'", error.what(),
                     commands.empty() ? "" : commands.front()->get_name() + " ");
  }
  for (const CommandInfo& info : kCommands) {
    if (program.got_subcommand(info.name))
      return options_of(*program.get_subcommand(info.name), info.command);
  }
  throw InputError("no command is named. See 'strata --help'");
}

}  // namespace strata
