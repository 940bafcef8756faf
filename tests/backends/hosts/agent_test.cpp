#include <unistd.h>

#include "backends/common/session.h"
#include "support/muster.h"

namespace muster::test {
namespace {

/// The real agent, with the test as its coordinator.
class RealAgent : public MusterTest {
 protected:
  void TearDown() override {
    agent.reset();
    MusterTest::TearDown();
  }

  void start_agent(const std::string& secret) {
    session->expect("n1");
    auto [input, feed] = make_pipe();
    write_all(feed.get(), secret + "\n");
    env["MUSTER_PROBE_DRILL"] = "hang";
    env["GLOO_SOCKET_IFNAME"] = "lo";
    agent.emplace(ProcessSpec{.words = {build_path("muster-probe"), "agent", "--node", "n1", "--connect",
                                        session->listen("127.0.0.1")},
                              .env = env,
                              .input = input.get()});
  }

  bool serve_until(const std::function<bool()>& condition) {
    return eventually([&] {
      Poller poller;
      poller.wake_by(Time());
      session->watch(poller);
      poller.wait();
      session->collect(events);
      return condition();
    });
  }

  pid_t start_hanging_test() {
    start_agent(session->secret());
    EXPECT_TRUE(serve_until([&] { return session->is_ready("n1"); }));
    session->start("job", {"n1"}, {.words = {"all-reduce", "--device", "cpu"}});
    EXPECT_TRUE(serve_until([&] { return !events.empty(); }));
    return await("all-reduce");
  }

  std::optional<Session> session{std::in_place, 5s};
  std::optional<Process> agent;
  std::vector<Event> events;
};

TEST_F(RealAgent, EndsItsTestsWhenTheConnectionCloses) {
  const pid_t test = start_hanging_test();
  session.reset();
  EXPECT_EQ(agent->wait(60s).value().code, 3);
  EXPECT_FALSE(is_running(test));
}

TEST_F(RealAgent, EndsItsTestsWhenTheCoordinatorFallsSilent) {
  const pid_t test = start_hanging_test();
  EXPECT_EQ(agent->wait(60s).value().code, 3);
  EXPECT_FALSE(is_running(test));
}

TEST_F(RealAgent, KeepsTheSecretOutOfEveryProcessList) {
  start_hanging_test();
  for (const Sighting& process : processes()) {
    const std::string listed =
        run_process({.words = {"ps", "eww", "-p", std::to_string(process.pid)}}, 60s).output;
    EXPECT_THAT(listed, HasSubstr("MUSTER_TEST="));
    EXPECT_FALSE(contains(listed, session->secret()));
  }
}

TEST_F(RealAgent, RefusesAnythingButTheProbesTests) {
  start_agent(session->secret());
  ASSERT_TRUE(serve_until([&] { return session->is_ready("n1"); }));
  session->start("job", {"n1"}, {.words = {"guard"}});
  ASSERT_TRUE(serve_until([&] { return !events.empty(); }));
  EXPECT_THAT(std::get<JobEnded>(events[0]).end.message,
              HasSubstr("'guard' is not one of the probe's tests"));
}

TEST_F(RealAgent, IsNotAdmittedWithAnotherSecret) {
  start_agent(make_secret());
  ASSERT_TRUE(serve_until([&] { return agent->wait().has_value(); }));
  EXPECT_EQ(agent->wait()->code, 3);
  EXPECT_FALSE(session->is_ready("n1"));
  EXPECT_THAT(events, IsEmpty());
}

TEST_F(RealAgent, OfAnotherProtocolVersionIsTurnedAwayByName) {
  auto [ours, theirs] = make_socket_pair();
  Fd copy(dup(ours.get()));
  SecureChannel future(SecureChannel::Role::kAgent, session->secret(), std::move(ours), std::move(copy));
  future.send({MessageType::kHello, {"2", "n1"}});
  session->expect("n1");
  session->attach(std::move(theirs));
  ASSERT_TRUE(serve_until([&] {
    Poller poller;
    poller.wake_by(Time());
    future.watch(poller);
    poller.wait();
    return !events.empty();
  }));
  EXPECT_THAT(std::get<NodeLost>(events[0]).message, HasSubstr("protocol version 2"));
}

}  // namespace
}  // namespace muster::test
