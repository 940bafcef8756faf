muster_library(bytes USES muster::base PRIVATE muster::abseil OpenSSL::Crypto ZLIB::ZLIB)
