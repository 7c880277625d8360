include(CMakeFindDependencyMacro)
# The static library links OpenMP's C target, which a project in C++ alone would not have.
enable_language(C)
find_dependency(OpenMP COMPONENTS C)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/nearcell-targets.cmake")
