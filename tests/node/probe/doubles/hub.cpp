#include "node/probe/doubles/hub.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <thread>

#include "node/probe/doubles/machine.h"

namespace muster::doubles {
namespace {

template <class T>
bool send_items(const Fd& socket, const T* items, size_t count) {
  return write_all(socket.get(), {reinterpret_cast<const char*>(items), count * sizeof(T)});
}

template <class T>
bool receive_items(const Fd& socket, T* items, size_t count) {
  const auto bytes = static_cast<ssize_t>(count * sizeof(T));
  return bytes == 0 || recv(socket.get(), items, bytes, MSG_WAITALL) == bytes;
}

/// From whoever is ready, so that a rank's end is noticed while another hangs.
std::optional<std::vector<Part>> gather_parts(const std::vector<Fd>& sockets) {
  std::vector<Part> parts(sockets.size());
  std::vector<pollfd> waits;
  waits.reserve(sockets.size());
  for (const Fd& socket : sockets) waits.push_back({.fd = socket.get(), .events = POLLIN});
  for (size_t missing = sockets.size(); missing > 0;) {
    if (poll(waits.data(), waits.size(), -1) <= 0) continue;
    for (size_t i = 0; i < waits.size(); ++i) {
      if (waits[i].revents == 0) continue;
      std::optional<Part> part = receive_part(sockets[i]);
      if (!part) return std::nullopt;
      parts[i] = std::move(*part);
      --missing;
    }
  }
  return parts;
}

bool answer_parts(const std::vector<Fd>& sockets, const std::vector<Part>& parts) {
  Part answer{parts[0].header};
  const Step step = answer.header.step;
  std::vector<float> all;
  for (const Part& part : parts) {
    require(part.header.step == step, "all ranks are in the same collective");
    answer.header.gbps = std::min(answer.header.gbps, part.header.gbps);
    if (step == Step::kSendAndReceive) continue;
    const std::vector<float>& values = part.data.at(0);
    require(values.size() == parts[0].data[0].size(), "all ranks give the same count");
    if (step == Step::kAllGather || all.empty()) {
      all.insert(all.end(), values.begin(), values.end());
    } else {
      std::ranges::transform(all, values, all.begin(), std::plus());
    }
  }
  const size_t share = all.size() / parts.size();
  if (step == Step::kAllReduce || step == Step::kAllGather) answer.data = {all};
  for (size_t rank = 0; rank < parts.size(); ++rank) {
    if (step == Step::kReduceScatter)
      answer.data = {std::vector(all.data() + rank * share, all.data() + (rank + 1) * share)};
    if (step == Step::kSendAndReceive) {
      answer.data.clear();
      for (const Part& part : parts) answer.data.push_back(part.data.at(rank));
    }
    if (!send_part(sockets[rank], answer)) return false;
  }
  return true;
}

void serve(const Fd& listener) {
  std::vector<Fd> sockets;
  std::vector<int> processes;
  do {
    Fd socket(accept(listener.get(), nullptr, nullptr));
    const std::optional<Part> hello = receive_part(socket);
    if (!hello) return;
    require(sockets.empty() || std::ssize(sockets) == hello->header.ranks, "all ranks agree on their number");
    sockets.resize(hello->header.ranks);
    require(!sockets.at(hello->header.rank), "a rank joins once");
    sockets[hello->header.rank] = std::move(socket);
    processes.resize(sockets.size());
    processes[hello->header.rank] = hello->header.process;
  } while (std::ranges::count(processes, 0) > 0);

  for (size_t rank = 0; rank < sockets.size(); ++rank) {
    send_part(sockets[rank], {{.ranks = static_cast<int>(std::ranges::count(processes, processes[rank]))}});
  }
  for (auto parts = gather_parts(sockets); parts && answer_parts(sockets, *parts);)
    parts = gather_parts(sockets);
}

}  // namespace

std::string start_hub() {
  Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  // Given no name, the kernel picks one.
  require(bind(listener.get(), generic, sizeof(sa_family_t)) == 0 && listen(listener.get(), SOMAXCONN) == 0 &&
              getsockname(listener.get(), generic, &size) == 0,
          "the hub can listen");
  std::thread([own = std::move(listener)] { serve(own); }).detach();
  return &address.sun_path[1];
}

Fd call_hub(const std::string& name) {
  Fd hub(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  if (connect(hub.get(), reinterpret_cast<sockaddr*>(&address), sizeof(sa_family_t) + 1 + length) != 0)
    hub.close();
  return hub;
}

bool send_part(const Fd& socket, const Part& part) {
  const size_t lists = part.data.size();
  return send_items(socket, &part.header, 1) && send_items(socket, &lists, 1) &&
         std::ranges::all_of(part.data, [&](const std::vector<float>& values) {
           const size_t count = values.size();
           return send_items(socket, &count, 1) && send_items(socket, values.data(), count);
         });
}

std::optional<Part> receive_part(const Fd& socket) {
  Part part;
  size_t count = 0;
  if (!receive_items(socket, &part.header, 1) || !receive_items(socket, &count, 1)) return std::nullopt;
  part.data.resize(count);
  for (std::vector<float>& values : part.data) {
    if (!receive_items(socket, &count, 1)) return std::nullopt;
    values.resize(count);
    if (!receive_items(socket, values.data(), count)) return std::nullopt;
  }
  return part;
}

}  // namespace muster::doubles
