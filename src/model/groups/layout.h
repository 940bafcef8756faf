#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/process.h"
#include "formats/doc/doc.h"
#include "model/groups/group_tree.h"
#include "model/groups/roster.h"

namespace muster {

/// How a job's ranks form groups, as its owner says it: docs/groups.md describes the document. It needs a
/// roster to become a tree.
///
///   {framework: megatron, tp: 8, pp: 2}
///   {kinds: [{name: ep, expression: "rank / 32", collective: alltoall}]}
struct JobLayout {
  /// The checked document. Null if nothing is known, which gives one group of all ranks.
  Doc spec;
  /// Where it came from, for messages.
  std::string source;
};

/// A layout as YAML or JSON, in the annotation below or a file. Throws InvalidInput.
JobLayout read_layout(std::string_view text, const std::string& source);
/// Throws InvalidInput.
JobLayout check_layout(Doc spec, const std::string& source);

/// The settings that a flag or an annotation of their own can give: framework, tp, dpShard and so on.
Strings layout_settings();
/// dp-shard for dpShard.
std::string flag_of_setting(std::string_view setting);
/// A number, true or false, or else the text.
Doc setting_from_text(std::string_view text);

inline constexpr const char* kLayoutAnnotation = "muster.dev/groups";

/// The layout in kLayoutAnnotation, or in one annotation for each setting: muster.dev/framework,
/// muster.dev/tp and so on. Empty if there is none. Throws InvalidInput.
std::optional<JobLayout> layout_of_annotations(const Doc& annotations);

/// The layout that a workload's own command line gives, also inside `sh -c`. `env` serves $NAME and $(NAME).
/// Empty if no framework is recognised, or if a size is not plain to see, as in $((N * 2)). Throws
/// InvalidInput for a size below 1.
std::optional<JobLayout> layout_of_command(const Strings& words, const Environment& env);

/// The first of these that a pod has: annotations; group labels (group.muster.dev/KIND: NAME); its
/// containers' command lines; Grove's labels. Otherwise the null layout. Throws InvalidInput.
JobLayout layout_of_pod(const Doc& pod);
/// Whether its owner stated one, rightly or wrongly, in annotations or group labels.
bool declares_layout(const Doc& pod);

/// A tree that check_tree accepts. Throws InvalidInput with the cause: sizes that do not divide, a rank in no
/// group or in two of one kind, a CEL error.
GroupTree build_tree(const JobLayout& layout, const Roster& roster);

}  // namespace muster
