#include "run/engine/secrets.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "base/shell_words.h"
#include "formats/doc/fields.h"

namespace muster {
namespace {

/// The value of `name`, which is not harmless, at `start` in some text.
Secret hidden_value(std::string_view name, std::string_view value, size_t start) {
  const bool is_path = names_path(name) && value.starts_with('/');
  return {start, value.size(),
          names_password(name) ? Secret::Kind::kPassword
          : is_path            ? Secret::Kind::kPath
                               : Secret::Kind::kValue};
}

/// Whether NAME=VALUE after this word sets a variable.
bool exports(std::string_view word) {
  static const Strings words = {"-x",       "-e",       "env",   "export", "--env",
                                "--export", "--setenv", "-genv", "-env"};
  return contains(words, word) || word.ends_with("/env");
}

/// Other names are more often a program's own arguments, or a script's.
bool is_spelt_as_variable(std::string_view name) {
  return is_shell_name(name) &&
         std::ranges::none_of(name, [](unsigned char c) { return std::islower(c) != 0; });
}

/// The values that a script, or a list such as `ALL,A=1,B=2`, gives to variables.
void find_assignments(std::string_view text, bool exported, Secrets& secrets) {
  static const RE2 assignment(
      R"re((?:^|[\s;,=(&|"'])([A-Za-z_]\w*)=(?:"((?:[^"\\]|\\.)*)|'([^']*)|((?:[^\s"'\\]|\\.)*)))re",
      RE2::Latin1);
  constexpr size_t kLongestStatement = 4096;
  std::array<re2::StringPiece, 5> groups;
  for (size_t from = 0; assignment.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), 5);) {
    const std::string_view name(groups[1].data(), groups[1].size());
    const auto* group = std::find_if(groups.begin() + 2, groups.end(), [](auto one) { return one.data(); });
    const std::string_view value(group->data(), group->size());
    const auto start = static_cast<size_t>(value.data() - text.data());
    const std::string_view before = text.substr(0, name.data() - text.data());
    std::string_view statement = before.substr(before.size() - std::min(before.size(), kLongestStatement));
    statement.remove_prefix(statement.find_last_of(";\n&|") + 1);
    const bool sets_variable =
        exported || is_spelt_as_variable(name) || std::ranges::any_of(split_words(statement), [](auto word) {
          return exports(word.substr(0, word.find('=')));
        });
    const bool hidden = sets_variable && !is_harmless_variable(name) && !refers_to_variable(value);
    if (hidden) secrets.push_back(hidden_value(name, value, start));
    // A value that is shown may run on into the next of a list.
    from = hidden ? start + value.size() : start - 1;
  }
}

Secrets secrets_in(std::string_view text, bool exported = false) {
  Secrets secrets = find_credentials(text);
  if (contains(text, "=")) find_assignments(text, exported, secrets);
  return secrets;
}

void visit_variable(std::string_view name, std::string& value, const SecretVisitor& visit) {
  Secrets secrets = secrets_in(value);
  if (!is_harmless_variable(name)) secrets.push_back(hidden_value(name, value, 0));
  visit(value, std::move(secrets));
}

bool takes_credential(std::string_view flag) {
  return flag.starts_with('-') && !contains(flag, "=") && split_words(flag).size() == 1 &&
         names_credential(flag);
}

/// What the two words before `word` say of it.
void find_argument(std::string_view earlier, std::string_view last, std::string_view word, Secrets& secrets) {
  const bool after_name = is_shell_name(last) && (earlier == "-genv" || earlier == "-env");
  if ((takes_credential(last) && !word.starts_with("--")) || (after_name && !is_harmless_variable(last)) ||
      (earlier.ends_with("mca") && names_credential(last)))
    secrets.push_back(hidden_value(last, word, 0));
  if (const size_t colon = word.find(':'); (last == "-u" || last == "--user") && colon != word.npos)
    secrets.push_back({colon + 1, word.size() - colon - 1, Secret::Kind::kPassword});
}

Doc with_secrets_visited(const Doc& value, std::string_view key, const SecretVisitor& visit) {
  if (key == "env" && value.is_object()) {
    auto variables = from_doc<Environment>(value);
    visit_secrets(variables, visit);
    return to_doc(variables);
  }
  const bool holds_words =
      key == "command" || key == "args" || key.ends_with("Args") || key == "launcher" || key == "ssh";
  if (holds_words && value.is_array()) {
    auto words = from_doc<Strings>(value);
    visit_secrets(words, visit);
    return to_doc(words);
  }
  if (value.is_string()) {
    std::string text = value.text();
    Secrets secrets = secrets_in(text);
    if (names_password(key)) secrets.push_back(hidden_value(key, text, 0));
    visit(text, std::move(secrets));
    return text;
  }
  Doc visited = value.is_array() ? Doc::array() : value.is_object() ? Doc::object() : value;
  for (const Doc& item : value.items())
    visited.push(with_secrets_visited(item, item.is_string() ? key : "", visit));
  for (const auto& [name, member] : value.members()) {
    if (name == "value" && value.has("name")) {
      std::string text = member.text();
      visit_variable(value["name"].text(), text, visit);
      visited.add(name, std::move(text));
    } else {
      visited.add(name, with_secrets_visited(member, name, visit));
    }
  }
  return visited;
}

}  // namespace

bool is_harmless_variable(std::string_view name) {
  static const RE2 known(
      // The libraries that carry a job's traffic, and those that compute.
      "(?:NCCL|RCCL|OFI_NCCL|GLOO|UCX|UCC|FI|NVSHMEM|SHARP_COLL|HCOLL|(?:OMPI|PMIX|PRTE)_MCA|I_MPI|MPICH|"
      "CUDA|CUBLAS|CUDNN|NVTE|OMP|MKL|TORCH_(?:FR|NCCL|DISTRIBUTED|CPP)|PYTORCH_CUDA|PET|MUSTER_PROBE)_\\w+|"
      // What the catalog and the backends set.
      "MUSTER_(?:RUN|JOB|ROUND|HOSTS|HOSTLIST|NODE|NODE_COUNT|NODE_RANK|TASKS_PER_NODE|RENDEZVOUS|EXPORT|"
      "IMAGE|MPI_ARGS|CONFIG_DIR|CHECKPOINT_DIR|SOURCE_REPO|SOURCE_REF)|GIT_TERMINAL_PROMPT|"
      "(?:LD_LIBRARY_|MEGATRON_|PYTHON)?PATH|LD_PRELOAD|PYTHONUNBUFFERED|MASTER_(?:ADDR|PORT)|"
      "NVIDIA_(?:VISIBLE_DEVICES|DRIVER_CAPABILITIES)|HOME|PWD|TMPDIR|LANG|LC_ALL|TZ");
  return RE2::FullMatch(name, known) && !names_credential(name);
}

void visit_secrets(Environment& variables, const SecretVisitor& visit) {
  for (auto& [name, value] : variables) visit_variable(name, value, visit);
}

void visit_secrets(Strings& words, const SecretVisitor& visit) {
  const Strings given = words;
  bool exported = false;
  for (size_t i = 0; i < given.size(); ++i) {
    const std::string_view word = given[i];
    const size_t equals = word.find('=');
    const std::string_view name = word.substr(0, equals);
    Secrets secrets = secrets_in(word, exported || exports(name));
    find_argument(i > 1 ? given[i - 2] : "", i > 0 ? given[i - 1] : "", word, secrets);
    // A script that begins with an assignment is not all value.
    const bool is_script = i > 0 && given[i - 1].starts_with('-') && given[i - 1].ends_with('c');
    const bool assigns = equals != word.npos && !is_script && split_words(name).size() == 1 &&
                         !name.starts_with('-') && !contains(name, ",") &&
                         (exported || is_spelt_as_variable(name));
    if ((assigns && !is_harmless_variable(name)) || (equals != word.npos && takes_credential(name)))
      secrets.push_back(hidden_value(name, word.substr(equals + 1), equals + 1));
    visit(words[i], std::move(secrets));
    exported = exports(word) || (exported && (assigns || word == "--" || word == "-i"));
  }
}

void visit_secrets(Command& command, const SecretVisitor& visit) {
  visit_secrets(command.env, visit);
  visit_secrets(command.words, visit);
  visit_secrets(command.mpi_args, visit);
  for (auto& [name, content] : command.config) {
    Secrets secrets = secrets_in(content);
    secrets.push_back({0, content.size(), Secret::Kind::kFile});
    visit(content, std::move(secrets));
  }
}

void visit_secrets(Doc& settings, const SecretVisitor& visit) {
  settings = with_secrets_visited(settings, "", visit);
}

}  // namespace muster
