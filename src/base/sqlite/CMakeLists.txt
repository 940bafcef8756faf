find_package(SQLite3 REQUIRED)
muster_library(sqlite USES muster::base PRIVATE SQLite::SQLite3)
