#include "features/placement/read/clique_set_template.h"

#include <fmt/core.h>

#include <algorithm>

#include "features/placement/read/manifest_parts.h"

namespace muster::placement {
namespace {

void check_constraint_fields(const Doc& constraint) {
  const Doc& pack = constraint["pack"];
  if (pack.is_object() && pack["required"].text().empty() && pack["preferred"].text().empty())
    throw InvalidInput("pack needs required, preferred or both");
  if (!constraint["packDomain"].text().empty() && !pack["required"].text().empty())
    throw InvalidInput("packDomain and pack.required say the same thing; give one of them");
  if (pack.is_null() && constraint["packDomain"].text().empty() && constraint["topologyName"].text().empty())
    throw InvalidInput("it needs topologyName, packDomain or pack");
}

const Schema& constraint_schema() {
  static const Schema schema = Schema::record(
      {{"topologyName", Schema::string()},
       {"packDomain", Schema::string()},
       {"pack", Schema::record({{"required", Schema::string()}, {"preferred", Schema::string()}})}},
      check_constraint_fields);
  return schema;
}

Pack pack_of(const Doc& constraint) {
  const std::string required = constraint["pack"]["required"].text();
  return {required.empty() ? constraint["packDomain"].text() : required,
          constraint["pack"]["preferred"].text()};
}

std::vector<SetPart> read_parts(const Doc& list, std::string_view noun, const ReadContext& reading) {
  if (!list.is_null() && !list.is_array())
    throw fault_at(reading, list, fmt::format("expected a list of {}s", noun));
  std::vector<SetPart> parts;
  for (const Doc& written : list.items()) {
    SetPart part{.name = written["name"].text(), .written = &written};
    part.title = fmt::format("the {} '{}'", noun, part.name);
    if (part.name.empty()) throw fault_at(reading, written, fmt::format("a {} needs a name", noun));
    if (std::ranges::count(parts, part.name, &SetPart::name) > 0)
      throw fault_at(reading, written, part.title + " stands twice");
    const bool is_clique = noun == "clique";
    const Doc& counts = is_clique ? written["spec"] : written;
    part.replicas = count_in(reading, counts, "replicas", 1);
    part.min_available = count_in(reading, counts, "minAvailable", is_clique ? part.replicas : 1);
    if (counts.has("minAvailable") && part.min_available > part.replicas)
      throw fault_at(reading, counts["minAvailable"], part.title + ": minAvailable is more than replicas");
    parts.push_back(std::move(part));
  }
  return parts;
}

void assign_cliques(SetTemplate& read, const ReadContext& reading) {
  const Strings names = each_of(read.cliques, &SetPart::name);
  for (int index = 0; index < std::ssize(read.groups); ++index) {
    SetPart& group = read.groups[index];
    for (const Doc& name : (*group.written)["cliqueNames"].items()) {
      const auto clique = std::ranges::find(read.cliques, name.text(), &SetPart::name);
      if (clique == read.cliques.end()) {
        throw fault_at(reading, name,
                       fmt::format("{} names no clique '{}'; {}", group.title, name.text(),
                                   suggest(name.text(), names)));
      }
      if (clique->group >= 0)
        throw fault_at(reading, name,
                       fmt::format("{} is in {} already", clique->title, read.groups[clique->group].title));
      clique->group = index;
      group.cliques.push_back(clique - read.cliques.begin());
    }
    if (group.cliques.empty()) throw fault_at(reading, *group.written, group.title + " needs cliqueNames");
  }
}

/// `above` are the parts that hold it, the nearest first.
void read_constraint(SetTemplate& read, SetPart& part, const std::vector<const SetPart*>& above,
                     const ReadContext& reading) {
  if (!above.empty()) part.topology = above[0]->topology;
  const Doc& constraint = (*part.written)["topologyConstraint"];
  if (constraint.is_null()) return;
  validate(constraint, constraint_schema(), reading.source, "topologyConstraint");
  part.pack = pack_of(constraint);
  if (const std::string own = constraint["topologyName"].text(); !own.empty()) part.topology = own;
  if (part.topology.empty()) part.topology = reading.fallback_topology;
  try {
    if (part.topology.empty())
      throw InvalidInput(
          "its constraint has no topologyName, and inherits none; add one, or give --topology-name");
    if (read.topology.name.empty()) read.topology = find_topology(reading.topologies, part.topology);
    if (part.topology != read.topology.name) {
      throw InvalidInput("it names the topology '{}', and another part '{}'; a set may use only one",
                         part.topology, read.topology.name);
    }
    check_within(read.topology, part.pack, {}, "");
    for (const SetPart* outer : above) check_within(read.topology, part.pack, outer->pack, outer->title);
  } catch (const InvalidInput& error) {
    throw fault_at(reading, constraint, fmt::format("{}: {}", part.title, error.what()));
  }
}

/// By the title of its part.
std::map<std::string, const Doc*> constraints_in(const Doc& object) {
  const Doc& written = object["spec"]["template"];
  std::map<std::string, const Doc*> constraints = {{"the set", &written["topologyConstraint"]}};
  for (const auto& [list, noun] :
       {std::pair("cliques", "clique"), {"podCliqueScalingGroups", "scaling group"}}) {
    for (const Doc& part : written[list].items())
      constraints[fmt::format("the {} '{}'", noun, part["name"].text())] = &part["topologyConstraint"];
  }
  std::erase_if(constraints, [](const auto& entry) { return entry.second->is_null(); });
  return constraints;
}

}  // namespace

SetTemplate read_set_template(const Doc& object, const ReadContext& reading) {
  const Doc& written = object["spec"]["template"];
  SetTemplate read{.set = {.name = object["metadata"]["name"].text(),
                           .title = "the set",
                           .written = &written,
                           .replicas = count_in(reading, object["spec"], "replicas", 1)},
                   .groups = read_parts(written["podCliqueScalingGroups"], "scaling group", reading),
                   .cliques = read_parts(written["cliques"], "clique", reading)};
  if (read.cliques.empty()) throw fault_at(reading, object, "a PodCliqueSet needs spec.template.cliques");
  assign_cliques(read, reading);
  read_constraint(read, read.set, {}, reading);
  for (SetPart& group : read.groups) read_constraint(read, group, {&read.set}, reading);
  for (SetPart& clique : read.cliques) {
    std::vector<const SetPart*> above = {&read.set};
    if (clique.group >= 0) above.insert(above.begin(), &read.groups[clique.group]);
    read_constraint(read, clique, above, reading);
  }
  return read;
}

void check_update(const Doc& before, const Doc& after, const std::string& source) {
  const ReadContext reading{.source = source};
  auto earlier = constraints_in(before);
  for (const auto& [title, constraint] : constraints_in(after)) {
    const auto old = earlier.extract(title);
    if (!old) throw fault_at(reading, *constraint, title + ": a constraint cannot be added later");
    const Pack was = pack_of(*old.mapped());
    const Pack is = pack_of(*constraint);
    const std::string old_name = (*old.mapped())["topologyName"].text();
    if (was.required != is.required || was.preferred != is.preferred ||
        (!old_name.empty() && old_name != (*constraint)["topologyName"].text()))
      throw fault_at(reading, *constraint, title + ": a constraint cannot be changed later");
  }
  if (!earlier.empty())
    throw fault_at(reading, after, earlier.begin()->first + ": a constraint cannot be removed later");
}

}  // namespace muster::placement
