# The kernels as loops on the host. Linked ahead of the library, they take the place of its own.
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cuda/*.cu)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
nearcell_objects(nearcell_looped ${kernels})
# They share headers that are written in C.
target_compile_options(nearcell_looped PRIVATE -Wno-pedantic)
