#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "base/error.h"
#include "base/version.h"
#include "formats/doc/schema.h"

namespace muster::cli {
namespace {

using Takes = Parameter::Takes;

std::string last_name(const Parameter& parameter) {
  return parameter.names.substr(parameter.names.rfind(',') + 1);
}

void declare(CLI::App& app, const Parameter& parameter) {
  if (parameter.takes == Takes::kNothing) {
    app.add_flag(parameter.names, parameter.help)->group(parameter.group)->disable_flag_override();
    return;
  }
  CLI::Option* option = app.add_option(parameter.names)
                            ->description(described(parameter))
                            ->option_text(parameter.value_name)
                            ->group(parameter.group);
  option->multi_option_policy(parameter.takes == Takes::kManyValues ? CLI::MultiOptionPolicy::TakeAll
                                                                    : CLI::MultiOptionPolicy::Throw);
  if (parameter.takes == Takes::kOptionalValue) option->expected(0, 1);
  if (parameter.takes == Takes::kManyValues && option->get_positional())
    option->expected(1, -1)->allow_extra_args();
}

[[noreturn]] void refuse_extra(const std::string& word, const Subcommand& subcommand) {
  Strings flags;
  for (const Parameter& parameter : subcommand.parameters) {
    if (parameter.names.starts_with('-')) flags.push_back(last_name(parameter));
  }
  if (!word.starts_with('-'))
    throw InvalidInput("unexpected argument '{}'; see muster {} --help", word, subcommand.name);
  const std::string flag = word.substr(0, word.find('='));
  throw InvalidInput("unknown flag {}; {}", flag, suggest(flag, flags));
}

Arguments collect(const CLI::App& app, const Subcommand& subcommand) {
  for (const std::string& word : app.remaining()) {
    if (word != "--") refuse_extra(word, subcommand);
  }
  Arguments arguments;
  for (const Parameter& parameter : subcommand.parameters) {
    const std::string name = last_name(parameter);
    const CLI::Option* option = app.get_option(name);
    if (option->count() == 0) continue;
    if (option->results().size() > 1 && parameter.takes == Takes::kOneValue)
      throw InvalidInput(name + " is given twice");
    for (const std::string& value : option->results()) {
      if (parameter.choices.empty() || contains(parameter.choices, value)) continue;
      throw InvalidInput("{}: unknown value '{}'; {}", name, value, suggest(value, parameter.choices));
    }
    arguments.set(name, option->results());
  }
  return arguments;
}

}  // namespace

Parameter switch_flag(std::string names, std::string help) {
  return {.names = std::move(names), .takes = Takes::kNothing, .help = std::move(help)};
}

Parameter value_flag(std::string names, std::string value_name, std::string help, Strings choices) {
  return {std::move(names), Takes::kOneValue, std::move(value_name),
          std::move(help),  "Options",        std::move(choices)};
}

Parameter list_flag(std::string names, std::string value_name, std::string help) {
  return {std::move(names), Takes::kManyValues, std::move(value_name), std::move(help)};
}

std::vector<Parameter> grouped(const std::string& heading, std::vector<Parameter> parameters) {
  for (Parameter& parameter : parameters) parameter.group = heading;
  return parameters;
}

void append(std::vector<Parameter>& parameters, const std::vector<Parameter>& more) {
  parameters.insert(parameters.end(), more.begin(), more.end());
}

std::string described(const Parameter& parameter) {
  return parameter.choices.empty() ? parameter.help
                                   : fmt::format("{}: {}", parameter.help, join(parameter.choices, ", "));
}

std::optional<Duration> duration_flag(const Arguments& arguments, const std::string& flag, Duration least) {
  if (!arguments.has(flag)) return std::nullopt;
  const std::string text = arguments.value(flag);
  validate(text, Schema::duration(), flag);
  const Duration duration = parse_duration(text);
  if (duration < least) throw InvalidInput("{}: must be at least {}", flag, format_duration(least));
  return duration;
}

std::optional<int> count_flag(const Arguments& arguments, const std::string& flag, int least, int most) {
  if (!arguments.has(flag)) return std::nullopt;
  const std::optional<int64_t> count = parse_int(arguments.value(flag));
  const bool bounded = most < std::numeric_limits<int>::max();
  if (count && *count >= least && (*count <= most || !bounded))
    return static_cast<int>(std::min<int64_t>(*count, most));
  throw InvalidInput("{}: expected a whole number from {} {}, found '{}'", flag, least,
                     bounded ? fmt::format("to {}", most) : "up", arguments.value(flag));
}

std::pair<std::string, std::string> split_assignment(const std::string& flag, std::string_view text,
                                                     std::string_view form) {
  const size_t equals = text.find('=');
  const std::string_view name = trim(text.substr(0, equals));
  if (equals == std::string_view::npos || name.empty())
    throw InvalidInput("{}: expected {}, found '{}'", flag, form, text);
  return {std::string(name), std::string(text.substr(equals + 1))};
}

void require_flag_with(const Arguments& arguments, const std::string& needed, const Strings& flags) {
  for (const std::string& flag : flags) {
    if (arguments.has(flag) && !arguments.has(needed)) throw InvalidInput("{} needs {}", flag, needed);
  }
}

Strings Arguments::names() const {
  Strings names;
  for (const auto& [name, values] : values_) names.push_back(name);
  return names;
}

std::optional<ParsedCommand> parse_command_line(const std::vector<Subcommand>& subcommands,
                                                const Strings& words) {
  CLI::App app(
      "muster proves that a GPU cluster is ready for work, and names the faulty part when it is not.",
      "muster");
  app.set_version_flag("--version", fmt::format("muster {}", version()));
  app.get_formatter()->column_width(34);
  app.allow_extras()->require_subcommand(0, 1);
  Strings names;
  for (const Subcommand& subcommand : subcommands) {
    CLI::App* parser =
        app.add_subcommand(subcommand.name, subcommand.summary)->footer(subcommand.examples + "\n");
    for (const Parameter& parameter : subcommand.parameters) declare(*parser, parameter);
    names.push_back(subcommand.name);
  }
  app.footer("Exit status: 0 passed, 1 failed, 2 invalid usage or input, 3 could not test.\n");
  try {
    app.parse(Strings(words.rbegin(), words.rend()));
  } catch (const CLI::Success& asked) {
    app.exit(asked);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InvalidInput(error.what());
  }
  if (!words.empty() && !contains(names, words[0]))
    throw InvalidInput("unknown command '{}'; {}", words[0], suggest(words[0], names));
  for (const Subcommand& subcommand : subcommands) {
    const CLI::App& parser = *app.get_subcommand(subcommand.name);
    if (!parser.parsed()) continue;
    if (!app.remaining().empty()) refuse_extra(app.remaining()[0], subcommand);
    return ParsedCommand{&subcommand, collect(parser, subcommand)};
  }
  throw InvalidInput("name a command: {}. muster --help describes them", join(names, ", "));
}

}  // namespace muster::cli
