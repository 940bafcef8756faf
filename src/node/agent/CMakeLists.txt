# Each program links OpenSSL itself: muster the shared library, and muster-probe the static one.
muster_library(agent PORTABLE SMALL USES muster::base)
target_include_directories(muster_agent SYSTEM PRIVATE "${OPENSSL_INCLUDE_DIR}")
