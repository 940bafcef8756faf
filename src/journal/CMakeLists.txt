find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
muster_library(journal USES muster::engine PRIVATE SQLite::SQLite3 ZLIB::ZLIB)
