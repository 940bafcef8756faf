#include "features/nvlink/model/description.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/random.h"
#include "formats/doc/parse.h"
#include "formats/doc/schema.h"
#include "model/cluster/cluster.h"

namespace muster::nvlink {
namespace {

constexpr size_t kMaxLinks = 2'000'000;

struct Build {
  std::string_view model;
  size_t trays = 0;
  int gpus_per_tray = 4;
  int switches = 0;
  int links_per_switch = 1;
};
constexpr auto kModels = std::to_array<Build>({{"nvl8", 2, 4, 2, 9}, {"nvl72", 18, 4, 18, 1}});

const Build& model_named(const std::string& name) {
  const auto* found = std::ranges::find(kModels, name, &Build::model);
  if (found == kModels.end())
    throw InvalidInput("unknown model '{}'; {}", name, suggest(name, model_names()));
  return *found;
}

std::string made_up_uuid(const std::string& seed) {
  Random random(stable_hash(seed));
  const std::string digits = fmt::format("{:016x}", random.next());
  const std::string more = fmt::format("{:016x}", random.next());
  return fmt::format("{}-{}-{}-{}-{}", digits.substr(0, 8), digits.substr(8, 4), digits.substr(12),
                     more.substr(0, 4), more.substr(4));
}

void check_uuid(const Doc& value) {
  std::string shape = value.text();
  std::ranges::replace_if(
      shape, [](unsigned char c) { return std::isxdigit(c) != 0; }, '0');
  if (shape != "00000000-0000-0000-0000-000000000000")
    throw InvalidInput("expected a UUID such as 7b2f3c1a-0d4e-4f6a-9c1b-5e8d2a7f4b60");
  if (shape == value.text()) throw InvalidInput("a UUID of zeros means no domain");
}

/// Makes domains, and sees that no two share a name, a UUID or a host.
class DomainMaker {
 public:
  DomainDescription& add(const std::string& name, const Build& build, const Strings& hosts,
                         const std::string& uuid) {
    links_ += hosts.size() * build.gpus_per_tray * build.switches * build.links_per_switch;
    if (links_ > kMaxLinks) throw InvalidInput("a server models up to {} links", kMaxLinks);
    NvlinkDomain domain{.name = name,
                        .uuid = uuid.empty() ? made_up_uuid(name + " " + join(hosts, ",")) : to_lower(uuid),
                        .model = std::string(build.model),
                        .switches = build.switches,
                        .links_per_switch = build.links_per_switch,
                        .partitions = {{kDefaultPartition, kDefaultName}},
                        .switch_bytes = std::vector<uint64_t>(build.switches)};
    claim("the domain name " + name);
    claim("the UUID " + domain.uuid);
    for (size_t tray = 0; tray < hosts.size(); ++tray) add_tray(domain, build, hosts[tray], tray);
    return made_.emplace_back(DomainDescription{std::move(domain), !uuid.empty()});
  }

  std::vector<DomainDescription> take() { return std::move(made_); }

 private:
  void claim(const std::string& what) {
    if (!claimed_.insert(what).second) throw InvalidInput(what + " is given twice");
  }

  void add_tray(NvlinkDomain& domain, const Build& build, const std::string& host, size_t tray) {
    check_node_name(host);
    if (contains(host, ":")) throw InvalidInput("the host {} has a colon in its name", host);
    claim("the host " + host);
    for (int index = 0; index < build.gpus_per_tray; ++index) {
      domain.gpus.push_back({.uid = gpu_uid(host, index),
                             .uuid = "GPU-" + made_up_uuid(fmt::format("{}:{}", host, index)),
                             .host = host,
                             .slot = static_cast<int>(tray) + 1,
                             .index = index,
                             .partition = kDefaultPartition,
                             .clique = domain.default_clique,
                             .links = build.switches * build.links_per_switch,
                             .health = Health::kHealthy,
                             .sent_bytes = 0,
                             .received_bytes = 0,
                             .busy_seconds = 0});
    }
  }

  std::vector<DomainDescription> made_;
  std::set<std::string> claimed_;
  size_t links_ = 0;
};

const Schema& domains_schema() {
  static const Schema domain = Schema::record({
      required_field("name", Schema::string([](const Doc& name) { check_node_name(name.text()); })),
      required_field("hosts", Schema::any()),
      {"model", Schema::one_of(model_names())},
      {"uuid", Schema::string(check_uuid)},
      {"gpusPerHost", Schema::integer(1, 64)},
      {"switches", Schema::integer(1, 144)},
      {"linksPerSwitch", Schema::integer(1, 64)},
      {"defaultClique", Schema::integer(1, kDefaultPartition)},
      {"cliqueNeedsReset", Schema::boolean()},
  });
  static const Schema schema = Schema::record({{"apiVersion", Schema::string()},
                                               {"kind", Schema::one_of({"FabricDomains"})},
                                               required_field("domains", Schema::list(domain, 1))});
  return schema;
}

void read_domain(const Doc& entry, DomainMaker& maker) {
  const Strings hosts = expand_hostlist(join(one_or_many(entry["hosts"]), ","));
  if (hosts.empty()) throw InvalidInput("it has no host");
  Build build{.model = "custom", .trays = hosts.size()};
  if (!entry["model"].is_null()) build = model_named(entry["model"].text());
  for (const auto& [key, figure] : {std::pair("gpusPerHost", &build.gpus_per_tray),
                                    {"switches", &build.switches},
                                    {"linksPerSwitch", &build.links_per_switch}}) {
    if (entry[key].is_null()) continue;
    if (!entry["model"].is_null()) throw InvalidInput("give either a model or {}", key);
    *figure = static_cast<int>(entry[key].integer());
  }
  if (build.switches == 0) throw InvalidInput("give a model, or the number of switches");
  if (hosts.size() > build.trays)
    throw InvalidInput("{} has room for {} hosts, not {}", build.model, build.trays, hosts.size());
  NvlinkDomain& domain = maker.add(entry["name"].text(), build, hosts, entry["uuid"].text()).domain;
  domain.clique_needs_reset = entry["cliqueNeedsReset"].boolean();
  domain.default_clique = static_cast<int>(entry["defaultClique"].integer(domain.default_clique));
  for (DomainGpu& gpu : domain.gpus) gpu.clique = domain.default_clique;
}

}  // namespace

Strings model_names() {
  Strings names;
  for (const Build& build : kModels) names.emplace_back(build.model);
  return names;
}

std::vector<DomainDescription> describe_racks(const std::string& model, Strings hosts) {
  const Build& build = model_named(model);
  if (hosts.empty()) hosts = expand_hostlist(fmt::format("worker[1-{}]", build.trays));
  if (hosts.size() % build.trays != 0) {
    throw InvalidInput("a domain of model {} has {} hosts, and {} given; describe a short one in a file",
                       model, build.trays, hosts.size() == 1 ? "1 is" : fmt::format("{} are", hosts.size()));
  }
  DomainMaker maker;
  const auto trays = static_cast<ptrdiff_t>(build.trays);
  for (auto first = hosts.begin(); first != hosts.end(); first += trays)
    maker.add(fmt::format("rack{}", (first - hosts.begin()) / trays + 1), build, {first, first + trays}, "");
  return maker.take();
}

std::vector<DomainDescription> read_descriptions(std::string_view text, std::string_view source) {
  const std::vector<Doc> documents = parse_documents(text, source);
  if (documents.empty()) throw InvalidInput("{} describes no domain", source);
  DomainMaker maker;
  for (const Doc& doc : documents) {
    validate(doc, domains_schema(), source);
    for (const Doc& entry : doc["domains"].items()) {
      with_context(fmt::format("{}: domain {}", place(source, entry.line()), entry["name"].text()),
                   [&] { read_domain(entry, maker); });
    }
  }
  return maker.take();
}

uint64_t gpu_uid(const std::string& host, int index) {
  return Random(stable_hash(fmt::format("{}:{}", host, index))).next() >> 12;
}

Strings one_or_many(const Doc& value) {
  Strings texts;
  if (value.is_null()) return texts;
  for (const Doc& item : value.is_array() ? value.items() : Doc::Array{value}) {
    if (item.is_array() || item.is_object() || item.is_null())
      throw InvalidInput("expected text such as worker2 or 'worker[1-4]', found {}", item.type_name());
    texts.push_back(item.text());
  }
  return texts;
}

}  // namespace muster::nvlink
