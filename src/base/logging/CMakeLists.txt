muster_library(logging USES muster::base)
# As headers alone, spdlog adds no shared library to a package.
find_package(spdlog REQUIRED)
target_link_libraries(muster_logging PRIVATE spdlog::spdlog_header_only)
