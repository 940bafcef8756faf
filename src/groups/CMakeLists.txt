find_package(ZLIB REQUIRED)
muster_library(groups USES muster::doc PRIVATE muster::cel ZLIB::ZLIB)
target_compile_definitions(muster_groups PRIVATE ZLIB_CONST)
