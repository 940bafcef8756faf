#include "operator/preflight/object_cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "clients/http/server.h"

namespace muster::preflight {
namespace {

TEST(ObjectCache, CallersShareOneRequestAndAFailureIsNotRemembered) {
  setenv("no_proxy", "*", 1);
  std::atomic<int> requests = 0;
  const HttpServer server("127.0.0.1:0", [&](const HttpRequest&) {
    if (++requests == 1) return HttpResponse{503, "away"};
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return HttpResponse{200, R"({"spec": {"parallelism": 4}})"};
  });
  ObjectCache cache(
      kube::Client({.server = "http://127.0.0.1:" + std::to_string(server.port())}).with_patience({}));
  const auto read = [&] {
    return cache.in("team")({"batch/v1", "jobs", "train"})["spec"]["parallelism"].integer();
  };
  EXPECT_THROW(read(), kube::ApiError);
  std::vector<std::future<int64_t>> callers(6);
  for (auto& caller : callers) caller = std::async(std::launch::async, read);
  for (auto& caller : callers) EXPECT_EQ(caller.get(), 4);
  EXPECT_EQ(requests, 2);
}

TEST(ObjectCache, KeepsTheTemplatesByWhichAJobSetsRolesLeaveItsGang) {
  setenv("no_proxy", "*", 1);
  const HttpServer server("127.0.0.1:0", [](const HttpRequest&) {
    return HttpResponse{
        200, R"({"spec": {"template": {"metadata": {"annotations": {"muster.dev/independent": "true"}}}}})"};
  });
  ObjectCache cache(kube::Client({.server = "http://127.0.0.1:" + std::to_string(server.port())}));
  EXPECT_TRUE(
      is_independent(cache.in("team")({"jobset.x-k8s.io/v1alpha2", "jobsets", "train"})["spec"]["template"]));
}

}  // namespace
}  // namespace muster::preflight
