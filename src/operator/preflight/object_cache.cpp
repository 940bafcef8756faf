#include "operator/preflight/object_cache.h"

#include "clients/kube/object.h"

namespace muster::preflight {
namespace {

/// Pod templates are most of a workload's bytes, and little of what is asked of it.
Doc without_pod_templates(const Doc& value) {
  if (value.is_array()) {
    Doc items = Doc::array();
    for (const Doc& item : value.items()) items.push(without_pod_templates(item));
    return items;
  }
  if (!value.is_object()) return value;
  Doc kept = Doc::object();
  for (const auto& [key, member] : value.members()) {
    if (!member.has("containers") && key != "managedFields" && key != "annotations" && key != "status")
      kept.add(key, without_pod_templates(member));
  }
  return kept;
}

}  // namespace

ObjectLookup ObjectCache::in(const std::string& ns) {
  return [this, ns](const ObjectAddress& address) { return read(ns, address); };
}

Doc ObjectCache::read(const std::string& ns, const ObjectAddress& address) {
  using namespace std::chrono_literals;
  // These come from labels and owner references, which tenants write, and become a path.
  const auto is_plain = [](std::string_view text) {
    return !text.empty() && text[0] != '.' &&
           text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string_view::npos;
  };
  const std::vector<std::string_view> version = split(address.api_version, '/');
  if (version.size() != 2 || !is_plain(version[0]) || !is_plain(version[1]) || !is_plain(address.name))
    return {};

  const std::string key = join({ns, address.api_version, address.plural, address.name, address.uid}, " ");
  const Time now = current_time();
  std::unique_lock lock(mutex_);
  if (const auto found = entries_.find(key); found != entries_.end() && now < found->second.good_until) {
    const std::shared_future<Doc> known = found->second.object;
    lock.unlock();
    return known.get();
  }
  if (now >= next_sweep_) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.second.good_until <= now; });
    next_sweep_ = now + 1min;
  }
  std::promise<Doc> answer;
  const std::shared_future<Doc> object = answer.get_future().share();
  entries_[key] = {object, Time::max()};
  lock.unlock();

  Duration life{};
  try {
    answer.set_value(fetch(ns, address));
    life = object.get().is_null() ? 1s : 5s;
  } catch (...) {
    answer.set_exception(std::current_exception());
  }
  lock.lock();
  entries_[key].good_until = now + life;
  lock.unlock();
  return object.get();
}

Doc ObjectCache::fetch(const std::string& ns, const ObjectAddress& address) const {
  try {
    const Doc object =
        client_.find({address.api_version, "", address.plural}, {ns, address.name}).value_or(Doc());
    if (!address.uid.empty() && kube::uid_of(object) != address.uid) return {};
    Doc kept = without_pod_templates(object);
    // The gate reads from a JobSet's templates which of its roles form gangs of their own.
    if (address.plural == "jobsets" && object.has("spec")) kept.set("spec", object["spec"]);
    return kept;
  } catch (const kube::ApiError& error) {
    if (error.status != 403) throw;
    return {};
  }
}

}  // namespace muster::preflight
