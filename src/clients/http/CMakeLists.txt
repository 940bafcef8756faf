pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
muster_library(http USES muster::logging Threads::Threads PRIVATE PkgConfig::HTTPLIB OpenSSL::SSL)
