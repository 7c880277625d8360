# The MPI library. It searches through the public API alone.
nearcell_objects(nearcell_mpi_objects
  atlas.c balance.c curve.c directory.c group.c halo.c handle.c question.c refresh.c route.c rows.c
  search.c team.c tiling.c)
target_link_libraries(nearcell_mpi_objects PRIVATE MPI::MPI_C)
nearcell_libraries(nearcell_mpi mpi $<TARGET_OBJECTS:nearcell_mpi_objects>)
foreach(suffix "" _static)
  target_link_libraries(nearcell_mpi${suffix} PUBLIC nearcell${suffix} MPI::MPI_C
                        PRIVATE OpenMP::OpenMP_C m)
endforeach()

# The shared core hides its plumbing, so the shared form has its own copy of that.
nearcell_objects(nearcell_mpi_plumbing
  ../base/memory.c ../base/parallel.c ../base/points.c ../grid/radix.c ../search/box.c)
target_link_libraries(nearcell_mpi_plumbing PRIVATE OpenMP::OpenMP_C)
target_sources(nearcell_mpi PRIVATE $<TARGET_OBJECTS:nearcell_mpi_plumbing>)
if(NOT APPLE)
  target_link_options(nearcell_mpi PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
