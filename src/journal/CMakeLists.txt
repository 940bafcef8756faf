find_package(SQLite3 REQUIRED)
muster_library(journal USES muster::engine PRIVATE SQLite::SQLite3)
