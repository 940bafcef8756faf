#include "clients/kube/client.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/logging/log.h"
#include "clients/kube/backoff.h"
#include "clients/kube/object.h"
#include "clients/kube/transport.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster::kube {
namespace {

/// Without its name, a call for one object would reach all of them.
std::string object_path(const Kind& kind, const Key& key, std::string_view part = {}) {
  if (key.name.empty()) throw ApiError(404, "NotFound", fmt::format("no {} has an empty name", kind.name));
  return path_of(kind, key, part);
}

Request for_selection(std::string method, const Kind& kind, const Selection& selection) {
  return {.method = std::move(method),
          .path = path_of(kind, {selection.ns, ""}),
          .query = {{"labelSelector", selection.labels}, {"fieldSelector", selection.fields}}};
}

std::string removal_options(const Removal& how) {
  Doc options = Doc::object({{"propagationPolicy", how.propagation}});
  if (how.grace_seconds) options.add("gracePeriodSeconds", *how.grace_seconds);
  if (!how.uid.empty()) options.add("preconditions", Doc::object({{"uid", how.uid}}));
  return to_json(options);
}

/// Nothing if the server refuses with a status that `expected` accepts.
template <class Call, class Expected>
auto unless(Expected expected, Call call) -> std::optional<decltype(call())> {
  try {
    return call();
  } catch (const ApiError& error) {
    if (!std::invoke(expected, error)) throw;
    return std::nullopt;
  }
}

}  // namespace

Client::Client(Config config) : transport_(std::make_shared<Transport>(std::move(config))) {}

const Config& Client::config() const { return transport_->config(); }

Client Client::with_patience(Duration patience) const {
  Client copy = *this;
  copy.patience_ = patience;
  return copy;
}

Client Client::until(std::stop_token stop) const {
  Client copy = *this;
  copy.stop_ = std::move(stop);
  return copy;
}

void Client::observe(std::function<void(const std::string& method, int status)> observer) const {
  transport_->observe(std::move(observer));
}

std::optional<Doc> Client::find(const Kind& kind, const Key& key) const {
  return unless(&ApiError::not_found, [&] { return get(kind, key); });
}

Doc Client::get(const Kind& kind, const Key& key) const { return call({.path = object_path(kind, key)}); }

std::string Client::for_each(const Kind& kind, const Selection& selection,
                             const std::function<void(Doc object)>& visit) const {
  Request request = for_selection("GET", kind, selection);
  request.query["limit"] = "250";
  while (true) {
    const Doc page = call(request);
    for (Doc object : page["items"].items()) {
      object.set("apiVersion", kind.api_version);
      object.set("kind", kind.name);
      visit(std::move(object));
    }
    request.query["continue"] = page["metadata"]["continue"].text();
    if (request.query["continue"].empty()) return version_of(page);
  }
}

std::vector<Doc> Client::list(const Kind& kind, const Selection& selection) const {
  std::vector<Doc> objects;
  for_each(kind, selection, [&](Doc object) { objects.push_back(std::move(object)); });
  return objects;
}

Doc Client::create(const Kind& kind, const Doc& object) const {
  return call({.method = "POST", .path = path_of(kind, {key_of(object).ns, ""}), .body = to_json(object)});
}

std::optional<Doc> Client::create_if_absent(const Kind& kind, const Doc& object) const {
  return unless([](const ApiError& error) { return error.reason == "AlreadyExists"; },
                [&] { return create(kind, object); });
}

Doc Client::update(const Kind& kind, const Doc& object, std::string_view part) const {
  return call({.method = "PUT", .path = object_path(kind, key_of(object), part), .body = to_json(object)});
}

Doc Client::apply(const Kind& kind, const Doc& object, std::string_view part,
                  const std::string& manager) const {
  return call({.method = "PATCH",
               .path = object_path(kind, key_of(object), part),
               .query = {{"fieldManager", manager}, {"force", "true"}},
               .body = to_json(object),
               .content_type = "application/apply-patch+yaml"});
}

Doc Client::patch(const Kind& kind, const Key& key, const Doc& patch, Patch type,
                  std::string_view part) const {
  const char* flavour = type == Patch::kMerge ? "merge" : "strategic-merge";
  return call({.method = "PATCH",
               .path = object_path(kind, key, part),
               .body = to_json(patch),
               .content_type = fmt::format("application/{}-patch+json", flavour)});
}

std::optional<Doc> Client::modify(const Kind& kind, const Key& key,
                                  const std::function<void(Doc& object)>& change,
                                  std::string_view part) const {
  constexpr int kMostTries = 30;
  Backoff backoff(Duration(5), Duration(500));
  for (int tries = 1;; ++tries) {
    std::optional<Doc> stored = find(kind, key);
    if (!stored) return stored;
    Doc changed = *stored;
    change(changed);
    if (changed == *stored) return stored;
    try {
      return unless(&ApiError::not_found, [&] { return update(kind, changed, part); });
    } catch (const ApiError& error) {
      if (!error.conflict() || tries == kMostTries || !pause_for(backoff.next(), stop_)) throw;
    }
  }
}

void Client::set_finalizer(const Kind& kind, const Key& key, const std::string& finalizer,
                           bool present) const {
  modify(kind, key, [&](Doc& object) {
    if (has_finalizer(object, finalizer) == present) return;
    Doc::Array names = object["metadata"]["finalizers"].items();
    std::erase(names, Doc(finalizer));
    if (present) names.emplace_back(finalizer);
    at(object, {"metadata"}).set("finalizers", Doc::array(std::move(names)));
  });
}

bool Client::remove(const Kind& kind, const Key& key, const Removal& how) const {
  const auto absent = [&](const ApiError& error) {
    return error.not_found() || (error.conflict() && !how.uid.empty());
  };
  return unless(absent,
                [&] {
                  return send(
                      {.method = "DELETE", .path = object_path(kind, key), .body = removal_options(how)});
                })
      .has_value();
}

void Client::remove_all(const Kind& kind, const Selection& selection, const Removal& how) const {
  Request request = for_selection("DELETE", kind, selection);
  request.body = removal_options(how);
  send(request);
}

std::optional<Kind> Client::discover(const std::string& api_version, const std::string& kind) const {
  const std::string path = (api_version == "v1" ? "/api/" : "/apis/") + api_version;
  const Doc served = unless(&ApiError::not_found, [&] { return call({.path = path}); }).value_or(Doc());
  for (const Doc& resource : served["resources"].items()) {
    const std::string plural = resource["name"].text();
    if (resource["kind"].text() == kind && plural.find('/') == std::string::npos)
      return Kind{api_version, kind, plural, resource["namespaced"].boolean()};
  }
  return std::nullopt;
}

std::string Client::send(const Request& request) const {
  const Time start = current_time();
  const Duration silence =
      std::clamp<Duration>(patience_, std::chrono::seconds(15), std::chrono::seconds(70));
  for (Backoff backoff;;) {
    try {
      std::string body;
      stream(request, silence, [&](std::string_view piece) { body += piece; });
      return body;
    } catch (const ApiError& error) {
      const Duration delay = std::max(backoff.next(), error.retry_after);
      if (!error.transient() || current_time() + delay - start > patience_ || !pause_for(delay, stop_)) throw;
    }
  }
}

void Client::stream(const Request& request, Duration silence,
                    const std::function<void(std::string_view piece)>& receive) const {
  log_debug("kubernetes: " + request.method + " " + request.path);
  transport_->perform({request, silence, receive, stop_});
}

Doc Client::call(const Request& request) const {
  const std::string body = send(request);
  try {
    return parse_json(body, config().server + request.path);
  } catch (const InvalidInput& error) {
    throw ApiError(502, "BadAnswer", error.what());
  }
}

}  // namespace muster::kube
