muster_library(journal USES muster::engine muster::sqlite PRIVATE ZLIB::ZLIB)
