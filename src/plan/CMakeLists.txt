muster_library(plan USES muster::catalog)
file(GLOB diagnosis_sources CONFIGURE_DEPENDS diagnose/*.cpp)
target_sources(muster_plan PRIVATE ${diagnosis_sources})
