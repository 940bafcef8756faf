#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "backends/common/process_group.h"
#include "node/agent/secure_channel.h"

namespace muster {

/// The coordinator's side of a run's resident agents: it admits them, runs the probe's jobs through them,
/// relays what a job's nodes tell each other, and notices when one is lost. How they get started is the
/// backend's business.
class Session {
 public:
  /// Either side gives the other up after `silence`. Throws CouldNotTest.
  explicit Session(Duration silence, std::string secret = make_secret())
      : secret_(std::move(secret)), silence_(silence) {}

  /// For the agents' standard input, and for nowhere else.
  const std::string& secret() const { return secret_; }
  /// Lets agents connect to `host`, and returns the address to give them. Port 0 takes a free one. Throws
  /// CouldNotTest.
  std::string listen(const std::string& host, int port = 0);
  /// Takes a connection that the backend made to an agent.
  void attach(Fd socket);
  /// Only an expected node is admitted, and only once.
  void expect(const std::string& node) { agents_[node]; }
  /// Lets a node that was lost connect again.
  void forget(const std::string& node) { agents_[node] = {}; }

  bool is_ready(const std::string& node) const;
  /// Where the probe is on that node.
  std::string probe_path(const std::string& node) const;
  /// What its agent said with its hello.
  const std::string& greeting(const std::string& node) const { return agents_.at(node).greeting; }
  /// Gives a node up, for a cause that the backend saw.
  void lose(const std::string& node, const std::string& cause);

  /// Every one of `nodes` is ready. `orders` has each one's flows, if it has any.
  void start(const std::string& job, const Strings& nodes, const ProgramRequest& request,
             const Strings& orders = {});
  /// Ends a job without starting it, if any of its nodes is not ready. Returns whether it did.
  bool fail_unless_ready(const std::string& job, const Strings& nodes);
  /// Does nothing for a job that is not here.
  void stop(const std::string& job);

  void watch(Poller& poller);
  /// Call after each turn of the poller.
  void collect(std::vector<Event>& events);
  /// Tells every agent to end its tests and leave. Their leaving is then no loss.
  void dismiss(const std::string& parting = "");
  /// The same for one, whose leaving is then reported as its loss.
  void dismiss_one(const std::string& node, const std::string& parting) {
    send(node, {MessageType::kGoodbye, {"", parting}});
  }

 private:
  using Channels = std::list<SecureChannel>;
  struct Agent {
    /// Holds its channel from admission until it is lost.
    Channels channel;
    std::string probe_path;
    std::string greeting;
    /// Why it was lost, if it was.
    std::string fault;
  };
  struct Running {
    ProcessGroup gang;
    std::map<std::string, size_t> ranks;
  };

  void admit(Channels::iterator channel, const Message& hello);
  void handle(const std::string& node, const Message& message);
  void send(const std::string& node, const Message& message);
  std::string trouble_with(const SecureChannel& channel) const;

  std::string secret_;
  Duration silence_;
  Fd listener_;
  Channels strangers_;
  std::map<std::string, Agent> agents_;
  std::map<std::string, Running> jobs_;
  std::vector<Event> unreported_;
  Time next_ping_;
  bool dismissed_ = false;
};

/// Those of the variables that an agent passes on.
Environment passable(Environment env);

}  // namespace muster
