#include <fcntl.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "base/random.h"
#include "node/agent/rules.h"
#include "node/agent/secure_channel.h"

namespace muster {
namespace {

using testing::HasSubstr;

TEST(Protocol, MessagesSurviveArrivingByteByByte) {
  const ProgramRequest request{{"gemm", "", std::string("a\0b", 3)}, {{"NCCL_DEBUG", "INFO"}}};
  std::string received;
  std::vector<Message> messages;
  for (const char byte : encode(start_message("job", request)) + encode({MessageType::kPing})) {
    received += byte;
    std::string_view rest = received;
    if (auto message = take_message(rest)) messages.push_back(*message);
    received = std::string(rest);
  }
  ASSERT_EQ(messages.size(), 2);
  EXPECT_EQ(read_request(messages[0]).words, request.words);
  EXPECT_EQ(read_request(messages[0]).env, request.env);
}

// A probe of one release may meet a muster of another.
TEST(Protocol, Version1HasTheseBytes) {
  using namespace std::string_literals;
  EXPECT_EQ(encode({MessageType::kHello, {"1", "n"}}), "\x0B\0\0\0\x01\x01\0\0\0"s + "1\x01\0\0\0n"s);
}

TEST(Protocol, DamagedMessagesAreReadOrRefused) {
  const std::string sound = encode(start_message("job", {{"gemm", "-n", "3"}, {{"A", "b"}}}));
  Random random(3);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = sound;
    bytes[random.below(bytes.size())] = static_cast<char>(random.next());
    std::string_view rest = bytes;
    try {
      if (const auto message = take_message(rest)) read_request(*message);
    } catch (const CouldNotTest&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(Protocol, TheLargestMessageIsReadAndALargerOneRefusedByItsLength) {
  const auto of_size = [](size_t size) {
    return encode({MessageType::kRelay, {std::string(size - 5, 'x')}});
  };
  const std::string largest = of_size(kMaxMessageBytes);
  std::string_view rest = largest;
  EXPECT_EQ(take_message(rest).value_or(Message()).text(0).size(), (32 << 20) - 5);
  const std::string length = of_size(kMaxMessageBytes + 1).substr(0, 4);
  rest = length;
  EXPECT_THROW(take_message(rest), CouldNotTest);
}

TEST(AgentRules, OnlyTheProbesTestsAndHarmlessVariables) {
  EXPECT_EQ(agent_objection({{"all-reduce"}, {{"NCCL_IB_HCA", "mlx5"}, {"NCCL_TOPO_FILE", "/opt/topo.xml"}}}),
            "");
  for (const char* word : {"sh", "/bin/sh", "guard", "agent"})
    EXPECT_THAT(agent_objection({{word}}), HasSubstr("not one of the probe's tests"));
  for (const Environment& env : std::vector<Environment>{{{"LD_PRELOAD", "x.so"}},
                                                         {{"PATH", "."}},
                                                         {{"NCCL_NET_PLUGIN", "/tmp/x.so"}},
                                                         {{"NCCL_DEBUG_FILE", ".bashrc"}},
                                                         {{"CUDA_INJECTION64_PATH", "x"}}}) {
    EXPECT_THAT(agent_objection({{"gemm"}, env}), HasSubstr(env.begin()->first));
  }
}

/// Two channels, with the test as the wire between them.
struct Conversation {
  Conversation(const std::string& agent_secret, const std::string& coordinator_secret)
      : agent(SecureChannel::Role::kAgent, agent_secret, copy(agent_link.first), copy(agent_link.first)),
        coordinator(SecureChannel::Role::kCoordinator, coordinator_secret, copy(coordinator_link.first),
                    copy(coordinator_link.first)) {}

  static Fd copy(const Fd& fd) { return Fd(fcntl(fd.get(), F_DUPFD_CLOEXEC, 0)); }

  void exchange(bool tamper = false) {
    for (int turn = 0; turn < 10; ++turn) {
      Poller poller;
      poller.wake_by(Time());
      agent.watch(poller);
      coordinator.watch(poller);
      const auto carry = [&](const Fd& from, const Fd& to) {
        std::string bytes;
        read_some(from.get(), bytes);
        if (tamper) bytes.back() ^= 1;
        overheard += bytes;
        write_all(to.get(), bytes);
      };
      poller.on_readable(agent_link.second.get(), [&] { carry(agent_link.second, coordinator_link.second); });
      poller.on_readable(coordinator_link.second.get(),
                         [&] { carry(coordinator_link.second, agent_link.second); });
      poller.wait();
    }
  }

  std::pair<Fd, Fd> agent_link = make_socket_pair();
  std::pair<Fd, Fd> coordinator_link = make_socket_pair();
  SecureChannel agent;
  SecureChannel coordinator;
  std::string overheard;
};

TEST(SecureChannel, NeitherTheSecretNorAMessageShowsOnTheWire) {
  const std::string secret = make_secret();
  Conversation talk(secret, secret);
  talk.agent.send({MessageType::kOutput, {"job", "private text"}});
  talk.exchange();
  EXPECT_EQ(talk.coordinator.receive().at(0).text(1), "private text");
  EXPECT_FALSE(contains(talk.overheard, "private text"));
  EXPECT_FALSE(contains(talk.overheard, secret));
  EXPECT_NE(secret, make_secret());
}

TEST(SecureChannel, AnotherRunsSecretGetsNothingThroughEitherWay) {
  Conversation talk(make_secret(), make_secret());
  talk.agent.send({MessageType::kHello});
  talk.coordinator.send({MessageType::kStart});
  talk.exchange();
  for (SecureChannel* side : {&talk.agent, &talk.coordinator}) {
    EXPECT_TRUE(side->receive().empty());
    EXPECT_THAT(side->fault(), HasSubstr("TLS failed"));
  }
}

TEST(SecureChannel, AChangedMessageClosesIt) {
  const std::string secret = make_secret();
  Conversation talk(secret, secret);
  talk.exchange();
  ASSERT_EQ(talk.agent.fault(), "");
  talk.coordinator.send({MessageType::kStop, {"job"}});
  talk.exchange(true);
  EXPECT_TRUE(talk.agent.receive().empty());
  EXPECT_THAT(talk.agent.fault(), HasSubstr("TLS failed"));
}

}  // namespace
}  // namespace muster
