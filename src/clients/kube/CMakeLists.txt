# libcurl is loaded when it is first needed, so only its headers are used here.
find_package(CURL REQUIRED)
muster_library(kube USES muster::bytes muster::doc muster::http
               PRIVATE muster::abseil "${PROMETHEUS_CORE}" OpenSSL::SSL ${CMAKE_DL_LIBS})
target_include_directories(muster_kube SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
set_target_properties(muster_kube PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
