nearcell_libraries(nearcell_io io
  binary.c charconv.cpp columns.c fields.c layout.c npy.c number.c output.c ply.c read.c reader.c
  table.c vtk.c write_counts.c write_pairs.c xyz.c)
foreach(suffix "" _static)
  target_include_directories(nearcell_io${suffix} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(nearcell_io${suffix} PUBLIC nearcell${suffix} PRIVATE m)
endforeach()
# So that a project in C alone can link the archive.
list(GET CMAKE_CXX_IMPLICIT_LINK_LIBRARIES 0 library)
set(NEARCELL_CXX_LIBRARY ${library} CACHE INTERNAL "")
target_link_libraries(nearcell_io_static INTERFACE ${NEARCELL_CXX_LIBRARY})
if(NOT APPLE)
  target_link_options(nearcell_io PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
