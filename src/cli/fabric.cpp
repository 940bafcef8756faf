#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/poller.h"
#include "cli/fabric_flags.h"
#include "cli/fabric_verbs.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "formats/doc/write.h"

namespace muster::cli {
namespace {

constexpr size_t kAnyWords = SIZE_MAX;

struct FabricVerb {
  std::string name;
  /// What follows it.
  std::string usage;
  size_t least_words = 0;
  size_t most_words = 0;
  std::function<int(const FabricCall&)> run;
  /// Beside those of every client.
  Strings flags;
};

int follow_fabric_log(const FabricCall& call) {
  nvlink::Client client = call.connect();
  std::vector<nvlink::Change> changes = client.changes(std::nullopt, call.domain());
  if (!call.arguments.has("--follow")) return call.show(nvlink::view_changes(changes));
  catch_interrupts();
  uint64_t printed = 0;
  uint64_t revision = 0;
  while (interrupt_signal() == 0) {
    const nvlink::View view = nvlink::view_changes(changes);
    if (!call.wants_json()) print_result(view.text);
    for (const Doc& change : view.json["changes"].items()) {
      if (call.wants_json()) print_result(to_json(change) + "\n");
      printed = change["revision"].integer();
    }
    // The log may hold more than one reply did.
    if (changes.empty() && client.wait_for_change(revision, std::chrono::milliseconds(500)))
      revision = client.snapshot(call.domain()).revision;
    changes = client.changes(printed, call.domain());
  }
  return kExitPassed;
}

std::vector<FabricVerb> fabric_verbs() {
  using enum nvlink::PartitionEdit::Verb;
  const auto showing = [](auto view) {
    return [view](const FabricCall& call) { return call.show(view(call.connect().snapshot(call.domain()))); };
  };
  const auto editing = [](nvlink::PartitionEdit::Verb verb) {
    return [verb](const FabricCall& call) { return edit_fabric_partition(call, verb); };
  };
  const auto show_gpus = [](const FabricCall& call) {
    return call.show(nvlink::view_gpus(call.connect().snapshot(call.domain()), call.words));
  };
  Strings serve_flags = {"--tls-ca", "--tls-cert", "--tls-key"};
  for (const Parameter& parameter : fabric_serve_parameters()) serve_flags.push_back(parameter.names);
  return {
      {"serve", "", 0, 0, serve_fabric, serve_flags},
      {"domain", "", 0, 0, showing(nvlink::view_domains)},
      {"partitions", "", 0, 0, showing(nvlink::view_partitions)},
      {"gpus", "[HOST...]", 0, kAnyWords, show_gpus},
      {"topology", "", 0, 0, showing(nvlink::view_links)},
      {"create", "NAME [--id N] [MEMBER...]", 1, kAnyWords, editing(kCreate), {"--id"}},
      {"add", "PARTITION MEMBER...", 2, kAnyWords, editing(kAdd)},
      {"remove", "PARTITION MEMBER...", 2, kAnyWords, editing(kRemove)},
      {"delete", "PARTITION", 1, 1, editing(kDelete)},
      {"diff", "[FILE]", 0, 1, diff_fabric_tenants},
      {"apply", "FILE [--reset]", 1, 1, apply_fabric_tenants, {"--reset"}},
      {"link", "up|down MEMBER... [--links LIST]", 2, kAnyWords, set_fabric_links, {"--links"}},
      {"port", "up|down SWITCH [PORTS]", 2, 3, set_fabric_ports},
      {"reset", "[MEMBER...]", 0, kAnyWords, reset_fabric_gpus},
      {"log", "[--follow]", 0, 0, follow_fabric_log, {"--follow"}},
  };
}

void check_fabric_usage(const FabricVerb& verb, const FabricCall& call) {
  if (call.words.size() < verb.least_words || call.words.size() > verb.most_words)
    throw InvalidInput("usage: muster fabric {} {}", verb.name, verb.usage);
  Strings allowed = verb.flags;
  allowed.insert(allowed.end(), {"verb", "word"});
  if (verb.name != "serve") {
    allowed.insert(allowed.end(), {"--domain", "--json", "--output"});
    for (const Parameter& parameter : fabric_flags(kServerFlags)) allowed.push_back(parameter.names);
  }
  for (const std::string& name : call.arguments.names()) {
    if (!contains(allowed, name)) throw InvalidInput("{} is not for fabric {}", name, verb.name);
  }
}

int run_fabric(const Arguments& arguments) {
  const std::vector<FabricVerb> verbs = fabric_verbs();
  const auto verb = std::ranges::find(verbs, arguments.value("verb"), &FabricVerb::name);
  if (verb == verbs.end()) throw InvalidInput("fabric needs a verb; see muster fabric --help");
  const FabricCall call{arguments, arguments.all("word")};
  check_fabric_usage(*verb, call);
  try {
    return verb->run(call);
  } catch (const nvlink::Refusal& refusal) {
    using enum nvlink::Code;
    print_notice(fmt::format("refused: {}: ", name_of(refusal.code())), refusal.what());
    if (call.wants_json()) {
      print_json(Doc::object(
          {{"result", "refused"}, {"returnCode", name_of(refusal.code())}, {"message", refusal.what()}}));
    }
    const bool server_failed = refusal.code() == kStorage || refusal.code() == kInternal;
    return refusal.code() == kBadParam ? kExitInvalid : server_failed ? kExitCouldNotTest : kExitFailed;
  }
}

}  // namespace

bool FabricCall::wants_json() const { return arguments.has("--json") || cli::wants_json(arguments); }

nvlink::Client FabricCall::connect() const { return nvlink::Client(chosen_fabric(arguments, kServerFlags)); }

int FabricCall::show(const nvlink::View& view, int status) const {
  wants_json() ? print_json(view.json) : print_result(view.text);
  return status;
}

int FabricCall::show(const nvlink::Done& done) const {
  Doc json = Doc::object({{"result", "done"}, {"message", done.message}, {"revision", done.revision}});
  if (done.partition != 0) json.add("partition", done.partition);
  return show({json, printable(done.message) + "\n"});
}

Subcommand fabric_command() {
  Strings names;
  std::string usages;
  for (const FabricVerb& verb : fabric_verbs()) {
    names.push_back(verb.name);
    usages +=
        std::string(trim(fmt::format("muster fabric {} {}", verb.name, verb.usage))).insert(0, "  ") + "\n";
  }
  std::vector<Parameter> parameters = {
      value_flag("verb", "VERB", "What to do", names),
      list_flag("word", "WORD", "As listed below"),
      value_flag("--domain", "NAME", "Only this domain, by name or UUID"),
      value_flag("--id", "N", "create: the id, from 1 to 32765 (default: a free one)"),
      value_flag("--links", "LIST", "link: such as 5 or 0-8 (default: all)"),
      switch_flag("--reset", "apply: also reset the GPUs that need it"),
      switch_flag("--follow", "log: go on printing changes"),
      switch_flag("--json", "The same as -o json"),
      output_parameter()};
  for (const auto& more : {fabric_flags(kServerFlags), fabric_serve_parameters()}) append(parameters, more);
  return {.name = "fabric",
          .summary = "Serve, show and change NVLink partitions",
          .parameters = parameters,
          .run = run_fabric,
          .examples = usages +
                      "A MEMBER is a host or some of its GPUs: worker2, worker2:0-3, 'worker[1-4]'.\n"
                      "A PARTITION is a name or an id."};
}

}  // namespace muster::cli
