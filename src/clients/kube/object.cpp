#include "clients/kube/object.h"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"

namespace muster::kube {
namespace {

const Doc& first_with(const Doc& list, std::string_view key, const Doc& value) {
  static const Doc none;
  const auto found = std::ranges::find_if(list.items(), [&](const Doc& item) { return item[key] == value; });
  return found == list.items().end() ? none : *found;
}

/// Puts `entry` in the place of the item whose `key` is the same, or else last.
void put_by(Doc& list, std::string_view key, Doc entry) {
  Doc::Array items = list.items();
  const auto found = std::ranges::find_if(items, [&](const Doc& item) { return item[key] == entry[key]; });
  (found == items.end() ? items.emplace_back() : *found) = std::move(entry);
  list = Doc::array(std::move(items));
}

}  // namespace

Doc new_object(const Kind& kind, const Key& key) {
  Doc metadata = Doc::object({{"name", key.name}});
  if (kind.namespaced && !key.ns.empty()) metadata.add("namespace", key.ns);
  return Doc::object({{"apiVersion", kind.api_version}, {"kind", kind.name}, {"metadata", metadata}});
}

Key key_of(const Doc& object) {
  return {object["metadata"]["namespace"].text(), object["metadata"]["name"].text()};
}
std::string uid_of(const Doc& object) { return object["metadata"]["uid"].text(); }
std::string version_of(const Doc& object) { return object["metadata"]["resourceVersion"].text(); }
bool is_deleting(const Doc& object) { return !object["metadata"]["deletionTimestamp"].is_null(); }

bool has_finalizer(const Doc& object, std::string_view finalizer) {
  return std::ranges::count(object["metadata"]["finalizers"].items(), Doc(finalizer)) > 0;
}

Doc& at(Doc& object, std::initializer_list<std::string_view> path) {
  Doc* place = &object;
  for (const std::string_view key : path) {
    if (!place->has(key)) place->set(key, Doc::object());
    place = place->find(key);
  }
  return *place;
}

void set_owner(Doc& child, const Doc& owner) {
  put_by(at(child, {"metadata", "ownerReferences"}), "controller",
         Doc::object({{"apiVersion", owner["apiVersion"]},
                      {"kind", owner["kind"]},
                      {"name", key_of(owner).name},
                      {"uid", uid_of(owner)},
                      {"controller", true}}));
}

const Doc& controller_of(const Doc& object) {
  return first_with(object["metadata"]["ownerReferences"], "controller", true);
}

const Doc& find_condition(const Doc& object, std::string_view type) {
  return first_with(object["status"]["conditions"], "type", type);
}

bool is_true(const Doc& object, std::string_view condition_type) {
  return find_condition(object, condition_type)["status"].text() == "True";
}

void set_condition(Doc& object, const Condition& condition, Time now) {
  constexpr size_t kLongestMessage = 32000;
  const char* status = condition.status ? "True" : "False";
  const Doc& earlier = find_condition(object, condition.type);
  Doc entry =
      Doc::object({{"type", condition.type},
                   {"status", status},
                   {"reason", condition.reason},
                   {"message", condition.message.substr(0, kLongestMessage)},
                   {"lastTransitionTime", earlier["status"].text() == status ? earlier["lastTransitionTime"]
                                                                             : Doc(format_time(now))}});
  if (const Doc& generation = object["metadata"]["generation"]; generation.is_int())
    entry.add("observedGeneration", generation);
  put_by(at(object, {"status", "conditions"}), "type", std::move(entry));
}

std::string dns_label(std::string_view text, size_t longest) {
  std::string label = to_lower(text);
  std::ranges::replace_if(
      label, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '-');
  label.erase(0, label.find_first_not_of('-'));
  if (label == text && !label.empty() && !label.ends_with('-') && label.size() <= longest) return label;
  const uint64_t bits = Random(stable_hash(text)).next();
  const std::string hash = fmt::format("{:016x}", bits).substr(0, std::min<size_t>(10, longest));
  label.resize(std::min(label.size(), longest - std::min(longest, hash.size() + 1)));
  label.erase(label.find_last_not_of('-') + 1);
  return label.empty() ? hash : label + "-" + hash;
}

std::optional<Time> parse_time(std::string_view text) {
  absl::Time time;
  const bool is_read = absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &time, nullptr);
  // Abseil also reads these two by name.
  if (!is_read || time == absl::InfiniteFuture() || time == absl::InfinitePast()) return std::nullopt;
  return from_epoch(Duration(absl::ToUnixMillis(time)));
}

Kind kind_of(const Doc& object) {
  const std::string kind = object["kind"].text();
  return {object["apiVersion"].text(), kind, to_lower(kind) + "s"};
}

Doc affinity_to(const Strings& nodes) {
  Doc affinity;
  Doc& terms =
      at(affinity, {"nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"});
  // A field takes one value only, and the hostname label need not be a node's name.
  for (const std::string& node : nodes) {
    const Doc field =
        Doc::object({{"key", "metadata.name"}, {"operator", "In"}, {"values", Doc::array({node})}});
    terms.push(Doc::object({{"matchFields", Doc::array({field})}}));
  }
  return affinity;
}

}  // namespace muster::kube
