
#include "base/error.h"
#include "cli/fabric_verbs.h"
#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/members.h"

namespace muster::cli {
namespace {

int read_partition_id(const std::string& text, int most) {
  const int64_t id = parse_int(text).value_or(0);
  if (id < 1 || id > most)
    throw InvalidInput("partition ids run from 1 to {}; found '{}'", nvlink::kMaxPartitionId, text);
  return static_cast<int>(id);
}

/// Checked here, so that a typing mistake is one even while the server is away.
Strings members_from(const FabricCall& call, ptrdiff_t first) {
  Strings members(call.words.begin() + first, call.words.end());
  nvlink::parse_members(members);
  return members;
}

bool means_up(const std::string& word) {
  if (word != "up" && word != "down") throw InvalidInput("expected up or down, found '{}'", word);
  return word == "up";
}

}  // namespace

int edit_fabric_partition(const FabricCall& call, nvlink::PartitionEdit::Verb verb) {
  const std::string& partition = call.words[0];
  if (partition.empty()) throw InvalidInput("the partition's name is empty");
  nvlink::PartitionEdit edit{.domain = call.domain(), .gpus = {.members = members_from(call, 1)}};
  if (verb != nvlink::PartitionEdit::Verb::kCreate && parse_int(partition)) {
    edit.id = read_partition_id(partition, nvlink::kDefaultPartition);
  } else {
    edit.name = partition;
    if (call.arguments.has("--id"))
      edit.id = read_partition_id(call.arguments.value("--id"), nvlink::kDefaultPartition);
    nvlink::check_partition(edit.name, edit.id);
  }
  return call.show(call.connect().edit(verb, edit));
}

int set_fabric_links(const FabricCall& call) {
  nvlink::LinkEdit edit{
      .domain = call.domain(), .up = means_up(call.words[0]), .members = members_from(call, 1)};
  if (call.arguments.has("--links")) edit.numbers = nvlink::parse_numbers(call.arguments.value("--links"));
  return call.show(call.connect().set_links(edit));
}

int set_fabric_ports(const FabricCall& call) {
  const std::vector<int> switches = nvlink::parse_numbers(call.words[1]);
  if (switches.size() != 1) throw InvalidInput("give one switch, by its number");
  nvlink::LinkEdit edit{.domain = call.domain(), .up = means_up(call.words[0]), .switch_id = switches[0]};
  if (call.words.size() > 2) edit.numbers = nvlink::parse_numbers(call.words[2]);
  return call.show(call.connect().set_links(edit));
}

int reset_fabric_gpus(const FabricCall& call) {
  const Strings members = members_from(call, 0);
  return call.show(call.connect().reset(call.domain(), members));
}

}  // namespace muster::cli
