#include "support/fabric_server.h"

#include <fcntl.h>

#include <csignal>

#include "base/files.h"
#include "support/paths.h"
#include "support/waiting.h"

namespace muster::test {

FabricServer::FabricServer(Strings arguments, Strings prefix)
    : arguments_(std::move(arguments)), prefix_(std::move(prefix)) {
  start();
}

std::string FabricServer::errors() const { return read_file(folder_.path("errors")); }

ExitStatus FabricServer::kill(int signal) {
  ::kill(std::stoi(read_file(folder_.path("pid"))), signal);
  return process_->wait(std::chrono::minutes(1)).value();
}

void FabricServer::start() {
  Strings words = {"sh", "-c", R"(echo $$ >"$0"; exec "$@")", folder_.path("pid")};
  words.insert(words.end(), prefix_.begin(), prefix_.end());
  words.insert(words.end(), {build_path("muster"), "fabric", "serve", "--state", folder_.path("state"),
                             "--listen", address_, "--metrics-listen", metrics_address_});
  words.insert(words.end(), arguments_.begin(), arguments_.end());
  std::string output;
  // Meanwhile an outgoing connection of another program may have been given one of the ports.
  eventually([&] {
    if (!process_ || process_->wait()) {
      const Fd out(open(folder_.write("output", "").c_str(), O_WRONLY | O_CLOEXEC));
      const Fd log(open(folder_.write("errors", "").c_str(), O_WRONLY | O_CLOEXEC));
      process_.emplace(ProcessSpec{.words = words, .output = out.get(), .errors = log.get()});
    }
    eventually([&] {
      output = read_file(folder_.path("output"));
      return split_words(output).size() == 4 || process_->wait();
    });
    return !output.empty() || !contains(errors(), "cannot listen");
  });
  const std::vector<std::string_view> said = split_words(output);
  if (said.size() != 4) throw std::runtime_error("the fabric server did not start: " + errors());
  address_ = said[1];
  metrics_address_ = said[3];
}

}  // namespace muster::test
