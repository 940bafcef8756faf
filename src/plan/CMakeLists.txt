muster_library(plan USES muster::catalog)
file(GLOB planners CONFIGURE_DEPENDS diagnose/*.cpp preflight/*.cpp retest/*.cpp)
target_sources(muster_plan PRIVATE ${planners})
