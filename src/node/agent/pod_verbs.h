#pragma once

#include "base/text.h"

// What the probe does in a pod, so that its image needs no shell, sshd or DNS. Each returns the exit status.

namespace muster {

/// Where a pod finds the probe, the addresses of its job's pods in rank order, and its job's secret.
inline constexpr const char* kPodProbeFolder = "/muster/bin";
inline constexpr const char* kPodPeersFolder = "/muster/peers";
inline constexpr const char* kPodSecretFolder = "/muster/secret";
/// The one file in each of the last two.
inline constexpr const char* kPodFile = "value";

/// `muster-probe stage FOLDER [FILE]`: copies the probe and its plug-in there, and waits until FILE has
/// content.
int run_stage(const Strings& arguments);

/// `muster-probe mpi SLOTS MPIRUN ARGUMENT...`, in every pod of a job. The first waits until all the others
/// have proven the job's secret, and runs mpirun over them; they start its daemons, and leave when it does.
int run_mpi(const Strings& arguments);

/// `muster-probe rsh HOST WORD...`: what mpirun calls in place of ssh.
int run_rsh(const Strings& arguments);

}  // namespace muster
