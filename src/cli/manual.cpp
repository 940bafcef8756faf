// The man page and the shell completions, made from the same table as the parser.

#include <fmt/core.h>

#include "base/shell_words.h"
#include "base/version.h"
#include "cli/output.h"
#include "cli/subcommands.h"

namespace muster::cli {
namespace {

using Subcommands = std::vector<Subcommand>;

bool is_flag(const Parameter& parameter) { return parameter.names.starts_with('-'); }

Strings spellings_of(const Parameter& parameter) {
  const std::vector<std::string_view> names = split(parameter.names, ',');
  return {names.begin(), names.end()};
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    escaped += c == '\\'   ? "\\e"
               : c == '-'  ? "\\-"
               : c == '\'' ? "\\(aq"
               : c == '\n' ? "\n\\&"
                           : std::string(1, c);
  }
  return escaped;
}

std::string man_page(const Subcommands& subcommands) {
  std::string page = fmt::format(R"(.TH MUSTER 1 "" "muster {}"
.ad l
.SH NAME
muster \- prove that a GPU cluster is ready for work, and name the faulty part when it is not
.SH SYNOPSIS
.B muster
.I COMMAND
.RI [ FLAGS ]
.SH EXIT STATUS
0 passed; 1 failed, or a valid request denied; 2 invalid usage or input; 3 could not test, which blames no hardware.
.SH FILES
Runs are kept under $MUSTER_STATE_DIR, else $XDG_STATE_HOME/muster, else ~/.local/state/muster.
The manual and the examples are in share/doc/muster, under the prefix that muster is installed in.
.SH COMMANDS
)",
                                 version());
  for (const Subcommand& subcommand : subcommands) {
    page += fmt::format(".SS muster {}\n{}.\n", subcommand.name, roff(subcommand.summary));
    for (const Parameter& one : subcommand.parameters) {
      page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                          roff(is_flag(one) ? join(spellings_of(one), ", ") : ""), roff(one.value_name),
                          roff(described(one)));
    }
    if (!subcommand.examples.empty()) page += fmt::format(".PP\n.nf\n{}\n.fi\n", roff(subcommand.examples));
  }
  return page;
}

/// Where it offers nothing, the shell offers files.
std::string bash_completion(const Subcommands& subcommands) {
  Strings names;
  std::string cases;
  for (const Subcommand& subcommand : subcommands) {
    names.push_back(subcommand.name);
    Strings flags = {"--help"};
    Strings verbs;
    for (const Parameter& one : subcommand.parameters) {
      if (!is_flag(one)) verbs.insert(verbs.end(), one.choices.begin(), one.choices.end());
      for (const std::string& flag : is_flag(one) ? spellings_of(one) : Strings()) {
        flags.push_back(flag);
        if (one.takes == Parameter::Takes::kNothing || one.takes == Parameter::Takes::kOptionalValue)
          continue;
        cases += fmt::format("    '{} {} '*) words='{}' ;;\n", subcommand.name, flag, join(one.choices, " "));
      }
    }
    cases += fmt::format("    '{0} '*' -') words='{1}' ;;\n    '{0} '*) words='{2}' ;;\n", subcommand.name,
                         join(flags, " "), join(verbs, " "));
  }
  return fmt::format(R"(_muster() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words='{}'
  ((COMP_CWORD == 1)) || case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} ${{word:0:1}}" in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _muster muster
)",
                     join(names, " "), cases);
}

std::string zsh_completion(const Subcommands& subcommands) {
  const auto bracketed = [](std::string_view help) {
    std::string text;
    for (const char c : help)
      text += c == '[' || c == ']' || c == ':' || c == '\\' ? std::string{'\\', c} : std::string{c};
    return text;
  };
  Strings commands;
  std::string cases;
  for (const Subcommand& subcommand : subcommands) {
    commands.push_back(subcommand.name + ":" + subcommand.summary);
    Strings specs;
    for (const Parameter& one : subcommand.parameters) {
      const std::string action = one.choices.empty() ? "_files" : "(" + join(one.choices, " ") + ")";
      const bool many = one.takes == Parameter::Takes::kManyValues;
      if (!is_flag(one))
        specs.push_back(fmt::format("{}:{}:{}", many ? "*" : ":", bracketed(one.value_name), action));
      for (const std::string& flag : is_flag(one) ? spellings_of(one) : Strings()) {
        const bool bare =
            one.takes == Parameter::Takes::kNothing || one.takes == Parameter::Takes::kOptionalValue;
        specs.push_back(fmt::format("{}{}[{}]{}", many ? "*" : "", flag, bracketed(one.help),
                                    bare ? "" : fmt::format(":{}:{}", bracketed(one.value_name), action)));
      }
    }
    cases += fmt::format("  {}) _arguments {} ;;\n", subcommand.name, shell_quote(specs));
  }
  return fmt::format(R"(#compdef muster
if ((CURRENT == 2)); then
  local -a muster_commands=({})
  _describe command muster_commands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     shell_quote(commands), cases);
}

}  // namespace

Subcommand manual_command(const Subcommands& subcommands) {
  const auto run = [&subcommands](const Arguments& arguments) {
    const std::string form = arguments.value("form", "man");
    print_result(form == "bash"  ? bash_completion(subcommands)
                 : form == "zsh" ? zsh_completion(subcommands)
                                 : man_page(subcommands));
    return kExitPassed;
  };
  return {.name = "manual",
          .summary = "Print the man page, or a shell's completions",
          .parameters = {value_flag("form", "FORM", "What to print (default man)", {"man", "bash", "zsh"})},
          .run = run,
          .examples = "Examples:\n  muster manual | man -l -\n  source <(muster manual bash)"};
}

}  // namespace muster::cli
