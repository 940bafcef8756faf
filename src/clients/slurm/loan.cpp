#include "clients/slurm/loan.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/hostlist.h"

namespace muster::slurm {
namespace {

/// Waits for the end of its input. $1 is how many seconds to keep trying, $2 the reservation to delete, and
/// then come nodes and reasons. A node that someone else has meanwhile taken out of service keeps their
/// reason.
constexpr const char* kJanitor = R"sh(read -r _
end=$(($(date +%s) + $1)); reservation=$2; shift 2
insist() { until "$@"; do [ "$(date +%s)" -lt $end ] || exit 1; sleep 1; done; }
drain() {
  out=$(sinfo --noheader --all --nodes="$1" --states=drain,down,fail --format=%N) || return
  [ -n "$out" ] || scontrol update "NodeName=$1" State=DRAIN "Reason=$2"
}
unreserve() {
  all=$(scontrol --oneliner show reservation) || return
  case $all in *"ReservationName=$reservation "*) scontrol delete "ReservationName=$reservation" ;; esac
}
while [ $# -gt 0 ]; do insist drain "$1" "$2"; shift 2; done
[ -z "$reservation" ] || insist unreserve)sh";

}  // namespace

Loan::Loan(const Client& client, const std::map<std::string, std::string>& reasons, std::string reservation)
    : reservation_(std::move(reservation)), patience_(client.patience() + std::chrono::seconds(60)) {
  const bool own = reservation_.empty();
  if (own)
    reservation_ = fmt::format("muster-retest-{}-{}", current_time().time_since_epoch().count(), getpid());
  ProcessSpec janitor = command(
      {"sh", "-c", kJanitor, "muster", std::to_string(patience_.count() / 1000), own ? reservation_ : ""});
  for (const auto& [node, reason] : reasons) {
    nodes_.push_back(node);
    janitor.words.insert(janitor.words.end(), {node, reason});
  }
  auto [theirs, ours] = make_pipe();
  janitor.input = theirs.get();
  janitor.linger = patience_ + std::chrono::seconds(30);
  janitor_.emplace(janitor);
  line_ = std::move(ours);
  if (own) {
    client.run({"scontrol", "create", "reservation", "ReservationName=" + reservation_, "StartTime=now",
                "Duration=UNLIMITED", fmt::format("Users={}", getuid()), "Nodes=" + compress_hostlist(nodes_),
                "Flags=FLEX,IGNORE_JOBS"});
  }
  client.run({"scontrol", "update", "NodeName=" + compress_hostlist(nodes_), "State=UNDRAIN"});
}

std::string Loan::give_back() {
  line_.close();
  const auto status = janitor_->wait(patience_ + std::chrono::seconds(30));
  if (status && status->ok()) return "";
  return fmt::format("Slurm did not confirm that {} is drained again; see `sinfo -R` and the reservation {}",
                     compress_hostlist(nodes_), reservation_);
}

}  // namespace muster::slurm
