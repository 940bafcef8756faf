#include "backend/common/bare_command.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/random.h"
#include "base/shell_words.h"

namespace muster {
namespace {

/// `word` as shell text in which each /config that starts a path stands for the folder in $MUSTER_CONFIG_DIR.
std::string with_config_folder(std::string_view word) {
  constexpr std::string_view kMount = "/config";
  constexpr std::string_view kBreaks = " \t\n=:;,'\"<>|&()";
  std::string text;
  size_t copied = 0;
  for (size_t at = word.find(kMount); at != std::string_view::npos; at = word.find(kMount, at + 1)) {
    const size_t end = at + kMount.size();
    const bool starts = at == 0 || contains(kBreaks, word.substr(at - 1, 1));
    const bool ends = end == word.size() || word[end] == '/' || contains(kBreaks, word.substr(end, 1));
    if (!starts || !ends) continue;
    text += shell_quote({std::string(word.substr(copied, at - copied))}) + "\"$MUSTER_CONFIG_DIR\"";
    copied = end;
  }
  return text + shell_quote({std::string(word.substr(copied))});
}

}  // namespace

ProgramRequest bare_program(const Launch& launch) {
  const Command& command = *launch.command;
  ProgramRequest program{command.words, command.env};
  if (command.config.empty()) return program;
  std::string script =
      "MUSTER_CONFIG_DIR=$(mktemp -d) || exit 126; export MUSTER_CONFIG_DIR; "
      "trap 'rm -rf \"$MUSTER_CONFIG_DIR\"' EXIT; trap 'exit 143' TERM; ";
  int number = 0;
  for (const auto& [name, content] : command.config) {
    const std::string variable = fmt::format("MUSTER_CONFIG_{}", ++number);
    program.env[variable] = content;
    script += fmt::format("printf %s \"${}\" >\"$MUSTER_CONFIG_DIR\"/{} || exit 126; ", variable,
                          shell_quote({name}));
  }
  script += "env";
  for (const auto& [name, value] : command.env) {
    if (contains(value, "/config")) script += fmt::format(" {}={}", name, with_config_folder(value));
  }
  for (const std::string& word : command.words) script += " " + with_config_folder(word);
  program.words = {"sh", "-c", script};
  return program;
}

std::string rendezvous_of(const Launch& launch) {
  // Below the range from which the kernel picks ports by itself.
  const uint64_t port = 20'000 + Random(getpid(), launch.job).below(12'000);
  const std::string host = host_of(launch.nodes[0]);
  return contains(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string host_of(const std::string& node) { return node.substr(node.find('@') + 1); }

std::string find_probe(const std::string& folder) {
  namespace fs = std::filesystem;
  std::string probe =
      (folder.empty() ? fs::path(own_program_path()).parent_path() : fs::absolute(folder)) / "muster-probe";
  if (!find_program(probe))
    throw CouldNotTest(fmt::format("{} is missing; it is built with muster and belongs beside it", probe));
  return probe;
}

}  // namespace muster
