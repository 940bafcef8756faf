#include "clients/kube/informer.h"

#include <fmt/core.h>

#include "base/logging/log.h"
#include "clients/kube/backoff.h"
#include "clients/kube/object.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster::kube {
namespace {

Doc parse_stored(const std::string& text) { return parse_json(text, "a watched object"); }

bool differ_beyond_version(Doc before, const Doc& after) {
  at(before, {"metadata"}).set("resourceVersion", version_of(after));
  return before != after;
}

}  // namespace

void trim_node(Doc& node) {
  Doc* status = node.find("status");
  if (status == nullptr) return;
  for (const char* bulky : {"images", "volumesInUse", "volumesAttached"}) status->erase(bulky);
  Doc::Array conditions = (*status)["conditions"].items();
  for (Doc& condition : conditions) condition.erase("lastHeartbeatTime");
  status->set("conditions", Doc::array(std::move(conditions)));
}

Informer::Informer(Client client, Kind kind, Selection selection, Trim trim)
    : client_(std::move(client)),
      kind_(std::move(kind)),
      selection_(std::move(selection)),
      trim_(std::move(trim)) {}

Informer::~Informer() { stop(); }

int Informer::subscribe(Handler handler) {
  const std::scoped_lock lock(delivery_);
  for_each([&](const Doc& object) { handler({}, object); });
  handlers_[++subscriptions_] = std::move(handler);
  return subscriptions_;
}

void Informer::unsubscribe(int subscription) {
  const std::scoped_lock lock(delivery_);
  handlers_.erase(subscription);
}

void Informer::add_index(const std::string& index, std::function<std::string(const Doc&)> value_of) {
  const std::scoped_lock lock(mutex_);
  if (indexes_.contains(index)) return;
  Index& added = indexes_[index] = {std::move(value_of)};
  for (const auto& [key, text] : objects_) {
    if (const std::string value = added.value_of(parse_stored(text)); !value.empty())
      added.keys[value].insert(key);
  }
}

void Informer::start() {
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Informer::stop() {
  thread_.request_stop();
  if (thread_.joinable() && thread_.get_id() != std::this_thread::get_id()) thread_.join();
}

bool Informer::synced() const {
  const std::scoped_lock lock(mutex_);
  return synced_;
}

void Informer::wait_until_synced(Duration patience) const {
  std::unique_lock lock(mutex_);
  if (became_synced_.wait_for(lock, patience, [this] { return synced_; })) return;
  throw CouldNotTest("cannot list {}: {}", kind_.plural, failure_.empty() ? "no answer" : failure_);
}

std::string Informer::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

size_t Informer::size() const {
  const std::scoped_lock lock(mutex_);
  return objects_.size();
}

std::optional<Doc> Informer::find(const Key& key) const {
  std::unique_lock lock(mutex_);
  const auto found = objects_.find(kind_.namespaced ? key : Key{"", key.name});
  if (found == objects_.end()) return std::nullopt;
  const std::string text = found->second;
  lock.unlock();
  return parse_stored(text);
}

std::vector<Key> Informer::keys() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Key> all;
  all.reserve(objects_.size());
  for (const auto& [key, text] : objects_) all.push_back(key);
  return all;
}

std::vector<Doc> Informer::find_by(const std::string& index, const std::string& value) const {
  std::vector<std::string> texts;
  {
    const std::scoped_lock lock(mutex_);
    const auto& keys = indexes_.at(index).keys;
    const auto found = keys.find(value);
    if (found == keys.end()) return {};
    texts.reserve(found->second.size());
    for (const Key& key : found->second) texts.push_back(objects_.at(key));
  }
  // Parsing under the lock would hold the watch up.
  return each_of<Doc>(texts, parse_stored);
}

void Informer::for_each(const std::function<void(const Doc& object)>& visit) const {
  for (const Key& key : keys()) {
    if (const auto object = find(key)) visit(*object);
  }
}

void Informer::run(const std::stop_token& stop) {
  const Client client = client_.until(stop).with_patience({});
  std::string version;
  Backoff backoff;
  Duration delay{};
  while (pause_for(delay, stop)) {
    const Time began = current_time();
    Duration asked{};
    try {
      if (version.empty()) version = relist(client);
      watch(client, version);
    } catch (const ApiError& error) {
      // Only these say nothing of whether the server still knows our place.
      if (error.status != 0 && error.status != 429) version.clear();
      if (error.status != 410 && !stop.stop_requested()) set_failure(error.what());
      asked = error.retry_after;
    } catch (const std::exception& error) {
      version.clear();
      set_failure(error.what());
    }
    if (current_time() - began > std::chrono::seconds(10)) backoff.reset();
    delay = std::max(backoff.next(), asked);
  }
}

std::string Informer::relist(const Client& client) {
  const std::vector<Key> known = keys();
  std::set<Key> unseen(known.begin(), known.end());
  std::string version = client.for_each(kind_, selection_, [&](Doc object) {
    const Key key = key_of(object);
    unseen.erase(key);
    store(key, std::move(object));
  });
  for (const Key& key : unseen) store(key, {});
  set_failure("");
  const std::scoped_lock lock(mutex_);
  synced_ = true;
  became_synced_.notify_all();
  return version;
}

void Informer::watch(const Client& client, std::string& version) {
  // Only an answer shows that the server is back, and a watch may have nothing to say.
  if (!failure().empty()) {
    client.send({.path = "/version"});
    set_failure("");
  }
  const Request request{.path = path_of(kind_, {selection_.ns, ""}),
                        .query = {{"watch", "true"},
                                  {"resourceVersion", version},
                                  {"allowWatchBookmarks", "true"},
                                  {"timeoutSeconds", "300"},
                                  {"labelSelector", selection_.labels},
                                  {"fieldSelector", selection_.fields}}};
  const auto handle = [&](std::string_view line) {
    Doc event = parse_json(line, "a watch's event");
    const std::string type = event["type"].text();
    Doc& object = at(event, {"object"});
    if (type == "ERROR")
      throw ApiError(static_cast<int>(object["code"].integer(500)), object["reason"].text(),
                     object["message"].text());
    version = version_of(object);
    const Key key = key_of(object);
    if (type != "BOOKMARK") store(key, type == "DELETED" ? Doc() : std::move(object));
  };
  std::string pending;
  client.stream(request, std::chrono::seconds(330), [&](std::string_view piece) {
    for (size_t end = 0; (end = piece.find('\n')) != std::string_view::npos; piece.remove_prefix(end + 1)) {
      pending += piece.substr(0, end);
      if (!pending.empty()) handle(std::exchange(pending, {}));
    }
    pending += piece;
  });
}

void Informer::store(const Key& key, Doc after) {
  if (!after.is_null()) {
    at(after, {"metadata"}).erase("managedFields");
    if (trim_) trim_(after);
  }
  std::string text = after.is_null() ? "" : to_json(after);
  text.shrink_to_fit();
  const std::scoped_lock delivering(delivery_);
  const Doc before = find(key).value_or(Doc());
  {
    const std::scoped_lock lock(mutex_);
    for (auto& [name, index] : indexes_) {
      if (const auto old = before.is_null() ? index.keys.end() : index.keys.find(index.value_of(before));
          old != index.keys.end()) {
        old->second.erase(key);
        if (old->second.empty()) index.keys.erase(old);
      }
      if (const std::string value = after.is_null() ? "" : index.value_of(after); !value.empty())
        index.keys[value].insert(key);
    }
    if (after.is_null()) {
      objects_.erase(key);
    } else {
      objects_[key] = std::move(text);
    }
  }
  if (after.is_null() ? before.is_null() : !differ_beyond_version(before, after)) return;
  // A handler that subscribes meanwhile has seen the change already.
  const int latest = subscriptions_;
  for (const auto& [subscription, handler] : handlers_) {
    try {
      if (subscription <= latest) handler(before, after);
    } catch (const std::exception& error) {
      log_warning(fmt::format("cannot handle {} {}: {}", kind_.name, key.text(), error.what()));
    }
  }
}

void Informer::set_failure(std::string failure) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(failure);
}

}  // namespace muster::kube
