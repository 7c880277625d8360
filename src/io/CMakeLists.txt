find_package(PkgConfig REQUIRED)
pkg_check_modules(NEARCELL_IO_NEEDS REQUIRED ${io_needs})

nearcell_objects(nearcell_io_objects
  attributes.c binary.c charconv.cpp columns.c fields.c layout.c npy.c number.c output.c ply.c
  file_box.c lammps.c trajectory.c xyz_comment.c
  read.c read_padded.c reader.c stl.c table.c vtk.c vtp.c write_counts.c write_pairs.c xyz.c
  case/bodies.c case/case.c case/conditions.c case/document.c case/formula.c case/nodes.c
  case/beams.c case/materials.c case/schedule.c
  checkpoint/fingerprint.c checkpoint/format.c checkpoint/save.c results/resume.c
  results/gallery.c results/inventory.c results/view.c
  results/chart.c results/folder.c results/frames.c results/journal.c results/picture.c
  results/report.c results/run.c results/slice.c results/tables.c)
target_include_directories(nearcell_io_objects SYSTEM PRIVATE ${NEARCELL_IO_NEEDS_INCLUDE_DIRS})
nearcell_libraries(nearcell_io io $<TARGET_OBJECTS:nearcell_io_objects>)
foreach(suffix "" _static)
  target_link_libraries(nearcell_io${suffix} PUBLIC nearcell${suffix} 
                        PRIVATE ${NEARCELL_IO_NEEDS_LINK_LIBRARIES} m)
endforeach()
# So that a project in C alone can link the archive.
list(GET CMAKE_CXX_IMPLICIT_LINK_LIBRARIES 0 library)
set(NEARCELL_CXX_LIBRARY ${library} CACHE INTERNAL "")
target_link_libraries(nearcell_io_static INTERFACE ${NEARCELL_CXX_LIBRARY})
if(NOT APPLE)
  target_link_options(nearcell_io PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
