// What a real API server cannot be made to do on demand. The rest is in tests/operator/lab.

#include "clients/kube/client.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <deque>

#include "base/tcp.h"
#include "base/text.h"
#include "clients/http/server.h"
#include "clients/kube/informer.h"
#include "clients/kube/object.h"
#include "support/waiting.h"

namespace muster::kube {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string pod(const std::string& name, int version, const std::string& phase = "Pending") {
  return fmt::format(R"({{"apiVersion": "v1", "kind": "Pod", )"
                     R"("metadata": {{"name": "{}", "resourceVersion": "{}"}}, "phase": "{}"}})",
                     name, version, phase);
}
std::string page(int version, const Strings& items, const std::string& next = "") {
  return fmt::format(R"({{"metadata": {{"resourceVersion": "{}", "continue": "{}"}}, "items": [{}]}})",
                     version, next, join(items, ","));
}
std::string event(const std::string& type, const std::string& object) {
  return fmt::format("{{\"type\": \"{}\", \"object\": {}}}\n", type, object);
}

/// Gives the scripted answers in turn, and then empty ones.
class ScriptedServer : public testing::Test {
 protected:
  Client client_of(std::deque<HttpResponse> answers) {
    const std::scoped_lock lock(mutex_);
    answers_ = std::move(answers);
    asked_.clear();
    return Client({.server = fmt::format("http://127.0.0.1:{}", server_.port()), .credentials = {"secret"}});
  }

  std::vector<HttpRequest> asked() {
    const std::scoped_lock lock(mutex_);
    return asked_;
  }

 private:
  std::mutex mutex_;
  std::deque<HttpResponse> answers_;
  std::vector<HttpRequest> asked_;
  HttpServer server_{"127.0.0.1:0", [this](const HttpRequest& request) {
                       const std::scoped_lock lock(mutex_);
                       asked_.push_back(request);
                       if (answers_.empty()) return HttpResponse();
                       HttpResponse answer = answers_.front();
                       answers_.pop_front();
                       return answer;
                     }};
};

TEST_F(ScriptedServer, ABusyServerIsGivenTheTimeThatItAsksFor) {
  const Client client =
      client_of({{503, "<html>"}, {.status = 429, .headers = {{"Retry-After", "1"}}}, {200, pod("a", 1)}});
  const Time began = current_time();
  EXPECT_EQ(version_of(client.get(kPods, {"s", "a"})), "1");
  EXPECT_GE(current_time() - began, 1s);
  ASSERT_EQ(asked().size(), 3);
  EXPECT_FALSE(asked()[0].headers.contains("authorization")) << "a token went out in the clear";
}

TEST_F(ScriptedServer, RefusalsAreNotRepeatedAndPatienceEnds) {
  const auto failure = [](const Client& client) {
    try {
      return version_of(client.get(kPods, {"s", "a"}));
    } catch (const ApiError& error) {
      return fmt::format("{} {} {}", error.status, error.reason, error.what());
    }
  };
  EXPECT_EQ(failure(client_of({{403, R"({"reason": "Forbidden", "message": "not yours"})"}})),
            "403 Forbidden not yours");
  EXPECT_EQ(asked().size(), 1);
  EXPECT_THAT(failure(client_of({{500, "down\x1b"}}).with_patience({})), HasSubstr("answered 500: down\\x1"));
  EXPECT_THAT(failure(client_of({{200, "<html>"}})), HasSubstr("BadAnswer"));

  const Fd silent = listen_tcp("127.0.0.1:0");
  std::stop_source stop;
  const std::jthread stopper([&] {
    Fd caller;
    test::eventually([&] { return static_cast<bool>(caller = accept_tcp(silent.get())); });
    stop.request_stop();
  });
  EXPECT_THAT(failure(Client({.server = fmt::format("http://127.0.0.1:{}", local_port(silent.get()))})
                          .until(stop.get_token())),
              HasSubstr("Stopped"));
}

TEST_F(ScriptedServer, NamesAndSelectorsStayText) {
  const Client client = client_of({{200, page(1, {})}});
  client.list(kPods, {"s", "a in (b,c)&watch=true"});
  EXPECT_EQ(asked()[0].query.at("labelSelector"), "a in (b,c)&watch=true");
  EXPECT_EQ(path_of(kPods, {"s", "a?b#c"}, "log"), "/api/v1/namespaces/s/pods/a%3Fb%23c/log");
  EXPECT_THROW(path_of(kPods, {"s", ".."}), ApiError);
  EXPECT_THROW(path_of(kPods, {"s/secrets", "a"}), ApiError);
}

TEST_F(ScriptedServer, AWatchResumesFromItsPlaceAndListsAgainWhenThatIsForgotten) {
  Informer informer(
      client_of({
          {200, page(5, {pod("a", 1)}, "more")},
          {200, page(5, {pod("b", 2), pod("c", 3)})},
          // The second changes only the version, and the last is cut off.
          {200, event("MODIFIED", pod("a", 6, "Running")) + event("MODIFIED", pod("b", 7)) +
                    event("BOOKMARK", pod("", 9)) + event("DELETED", pod("a", 10)).substr(0, 40)},
          {200, event("ERROR", R"({"code": 410, "reason": "Expired"})")},
          {200, page(20, {pod("a", 6, "Running"), pod("c", 15, "Failed")})},
          {410, ""},
          {200, page(30, {pod("c", 15, "Failed")})},
          {200, event("ADDED", pod("d", 31))},
      }),
      kPods);
  Strings changes;
  informer.subscribe([&](const Doc& before, const Doc& after) {
    changes.push_back(fmt::format("{} {}>{}", key_of(after.is_null() ? before : after).name,
                                  before["phase"].text(), after["phase"].text()));
  });
  informer.start();
  ASSERT_TRUE(test::eventually([&] { return informer.find({"", "d"}).has_value(); }));
  informer.stop();
  EXPECT_THAT(changes, ElementsAre("a >Pending", "b >Pending", "c >Pending", "a Pending>Running",
                                   "c Pending>Failed", "b Pending>", "a Running>", "d >Pending"));
  Strings places;
  for (HttpRequest& request : asked())
    places.push_back(request.query["continue"] + request.query["resourceVersion"]);
  places.resize(8);
  EXPECT_THAT(places, ElementsAre("", "more", "5", "9", "", "20", "", "30"));
}

}  // namespace
}  // namespace muster::kube
