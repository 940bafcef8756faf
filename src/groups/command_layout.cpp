// Reads a layout from a workload's command line. It never guesses: a size that it cannot read gives no
// layout.

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/shell_words.h"
#include "groups/layout.h"

namespace muster {
namespace {

struct SizeFlag {
  const char* setting;
  Strings spellings;
};

/// Replaces $NAME, ${NAME}, ${NAME:-DEFAULT} and Kubernetes' $(NAME), where the name is known.
std::string with_variables(std::string_view text, const Environment& env) {
  std::string result;
  for (size_t at = 0; (at = text.find('$')) != std::string_view::npos;) {
    result += text.substr(0, at);
    text.remove_prefix(at + 1);
    const char closer = text.starts_with('{') ? '}' : text.starts_with('(') ? ')' : '\0';
    size_t end = closer != '\0' ? text.find(closer) : 0;
    while (closer == '\0' && end < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_'))
      ++end;
    const std::string_view inside = closer != '\0' ? text.substr(1, end - 1) : text.substr(0, end);
    const size_t fallback = inside.find(":-");
    const auto found = env.find(std::string(inside.substr(0, fallback)));
    if (end == std::string_view::npos || (found == env.end() && fallback == std::string_view::npos)) {
      result += '$';
      continue;
    }
    result += found != env.end() ? found->second : inside.substr(fallback + 2);
    text.remove_prefix(end + (closer != '\0' ? 1 : 0));
  }
  return result.append(text);
}

/// The words of a command, and of the scripts in it, with the scripts' plain assignments followed.
class CommandWords {
 public:
  CommandWords(const Strings& words, Environment env) : env_(std::move(env)) {
    for (const std::string& word : words) add_script(word);
  }

  bool mentions(std::string_view part) const {
    return std::ranges::any_of(words_, [&](const std::string& word) { return contains(word, part); });
  }
  bool has_flag(std::string_view flag) const { return contains(words_, flag); }

  /// What follows the last of these flags.
  std::optional<std::string> value_of(const Strings& flags) const {
    for (size_t i = words_.size(); i-- > 1;) {
      if (contains(flags, words_[i - 1])) return words_[i];
    }
    return std::nullopt;
  }

 private:
  void add_script(std::string_view script) {
    for (std::string_view line : split(script, '\n')) {
      line = trim(line.substr(0, line.find(" #")));
      if (line.starts_with('#')) continue;
      if (line.ends_with('\\')) line.remove_suffix(1);
      Strings pieces;
      try {
        pieces = shell_split(line);
      } catch (const InvalidInput&) {
        // A quoted text of several lines, such as a list of arguments.
        for (const std::string_view piece : split_words(line)) pieces.emplace_back(piece);
      }
      for (const std::string& piece : pieces) {
        const std::string expanded = with_variables(piece, env_);
        for (const std::string_view word : split_words(expanded)) add_word(std::string(word));
      }
    }
  }

  void add_word(std::string word) {
    std::erase_if(word, [](char letter) { return letter == '"' || letter == '\''; });
    while (word.ends_with(';') || word.ends_with(')')) word.pop_back();
    const size_t equals = word.find('=');
    std::string name = word.substr(0, equals);
    const std::string value = equals == std::string::npos ? "" : word.substr(equals + 1);
    if (equals != std::string::npos && !word.starts_with('-'))
      env_[name] = value.starts_with('-') ? "" : value;
    if (word.starts_with('-')) std::ranges::replace(name, '_', '-');
    words_.push_back(std::move(name));
    if (!value.empty()) add_word(value.substr(value.starts_with('(') ? 1 : 0));
  }

  Environment env_;
  Strings words_;
};

/// Null if a size cannot be read.
Doc sizes_of(const CommandWords& command, const char* framework, const std::vector<SizeFlag>& flags) {
  Doc spec = Doc::object({{"framework", framework}});
  for (const auto& [setting, spellings] : flags) {
    const std::optional<std::string> text = command.value_of(spellings);
    if (text && !parse_int(*text)) return {};
    if (text) spec.add(setting, *parse_int(*text));
  }
  return spec;
}

void note_switch(Doc& spec, bool given, const char* setting, Doc value) {
  if (given && !spec.is_null()) spec.add(setting, std::move(value));
}

Doc spec_of_command(const CommandWords& command) {
  const SizeFlag tp = {"tp", {"--tensor-model-parallel-size"}};
  const SizeFlag pp = {"pp", {"--pipeline-model-parallel-size"}};
  Doc spec;
  if (command.mentions("--parallelism.")) {
    spec = sizes_of(command, "torchtitan",
                    {{"tp", {"--parallelism.tensor-parallel-degree"}},
                     {"cp", {"--parallelism.context-parallel-degree"}},
                     {"pp", {"--parallelism.pipeline-parallel-degree"}},
                     {"ep", {"--parallelism.expert-parallel-degree"}},
                     {"etp", {"--parallelism.expert-tensor-parallel-degree"}},
                     {"dpShard", {"--parallelism.data-parallel-shard-degree"}},
                     {"dpReplicate", {"--parallelism.data-parallel-replicate-degree"}}});
  } else if (command.has_flag("--deepspeed") && command.mentions("-parallel-size")) {
    spec = sizes_of(command, "deepspeed", {tp, pp, {"ep", {"--moe-expert-parallel-size"}}});
  } else if (command.mentions("-model-parallel-size") || command.has_flag("--context-parallel-size")) {
    spec = sizes_of(command, "megatron",
                    {tp,
                     pp,
                     {"cp", {"--context-parallel-size"}},
                     {"ep", {"--expert-model-parallel-size"}},
                     {"etp", {"--expert-tensor-parallel-size"}}});
    note_switch(spec, command.has_flag("--use-tp-pp-dp-mapping"), "order", "tp-cp-ep-pp-dp");
  } else if (command.mentions("vllm")) {
    spec = sizes_of(command, "vllm",
                    {{"tp", {"--tensor-parallel-size", "-tp"}},
                     {"pp", {"--pipeline-parallel-size", "-pp"}},
                     {"dp", {"--data-parallel-size", "-dp"}},
                     {"pcp", {"--prefill-context-parallel-size", "-pcp"}},
                     {"dcp", {"--decode-context-parallel-size", "-dcp"}}});
    note_switch(spec, command.has_flag("--enable-expert-parallel") || command.has_flag("-ep"),
                "expertParallel", true);
  }
  // With no size on the command line, they are in a file that cannot be read from here.
  return spec.members().size() > 1 ? spec : Doc();
}

}  // namespace

std::optional<JobLayout> layout_of_command(const Strings& words, const Environment& env) {
  Doc spec = spec_of_command(CommandWords(words, env));
  if (spec.is_null()) return std::nullopt;
  return check_layout(std::move(spec), "the workload's command line");
}

}  // namespace muster
