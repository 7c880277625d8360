# The core library. Its objects are compiled once, for both the static and the shared form.

function(nearcell_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  # A project that embeds nearcell and names no build type should still get a fast search.
  target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
  # Scratch memory holds integers in one pass and floats in the next.
  target_compile_options(${name} PRIVATE -fno-strict-aliasing)
endfunction()

# Makes the targets nearcell::<export> (shared) and nearcell::<export>_static.
function(nearcell_libraries name export)
  add_library(${name} SHARED ${ARGN})
  add_library(${name}_static STATIC ${ARGN})
  foreach(suffix "" _static)
    add_library(nearcell::${export}${suffix} ALIAS ${name}${suffix})
    set_target_properties(${name}${suffix} PROPERTIES
      OUTPUT_NAME ${name} EXPORT_NAME ${export}${suffix} VERSION ${PROJECT_VERSION}
      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    target_include_directories(${name}${suffix} PUBLIC
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  endforeach()
endfunction()

nearcell_objects(nearcell_common
  base/arena.c base/available.c base/cpu.c base/fringe.c base/memory.c base/parallel.c base/points.c base/version.c
  grid/bins.c grid/cells.c grid/grid.c grid/morton.c grid/radix.c grid/reorder.c grid/sort.c
  # Heat: geometry
  heat/check.c heat/fill.c heat/lattice.c heat/locate.c heat/patches.c heat/repeat.c heat/scene.c
  heat/shape.c heat/solid.c heat/surface.c heat/walls.c
  heat/coarse_ranks.c heat/components.c heat/scatter.c heat/seats.c heat/share.c heat/territory.c
  heat/advice.c heat/bends.c heat/slivers.c heat/tiles.c heat/webs.c
  heat/crossing.c heat/facets.c heat/joints.c heat/seal.c heat/shells.c heat/soup.c heat/trace.c
  # Heat: from particles to links, contacts and probes
  heat/cloud.c heat/contacts.c heat/fit.c heat/links.c heat/outline.c heat/probe.c heat/rates.c
  heat/balance.c heat/paths.c heat/stencil.c heat/survey.c
  # Heat: the solver
  heat/beam.c heat/bridges.c heat/chunks.c heat/coarsen.c heat/comb.c heat/create.c heat/curve.c heat/exchange.c
  heat/field.c heat/flow.c heat/law.c heat/matrix.c heat/multigrid.c heat/observe.c
  heat/prepare.c heat/read.c heat/reading.c heat/rkl2.c heat/sources.c heat/steady.c heat/step.c
  heat/engine.c heat/intake.c heat/mixer.c heat/targets.c
  # Heat: the layout for a GPU
  cuda/heat_plan.c cuda/heat_tiles.c
  # Search
  search/audit.c search/box.c search/candidates.c search/count.c search/csr.c search/csr_measure.c
  search/forage.c search/frame.c search/ghosts.c search/handle.c search/index.c search/islands.c
  search/leaves.c search/lens.c search/list.c search/nearest.c search/padded.c search/plan.c
  search/guess.c search/question.c search/targets.c
  search/pool.c search/row.c search/set.c search/shifts.c search/sort_row.c search/strip.c
  search/traverse.c search/tree.c search/twins.c search/visit.c search/walk.c
  simd/tables.c)
target_link_libraries(nearcell_common PRIVATE OpenMP::OpenMP_C)
add_subdirectory(cuda)
set(objects $<TARGET_OBJECTS:nearcell_common> $<TARGET_OBJECTS:nearcell_device>)

# The hot loops, once for each instruction set. The compiler is asked what it targets, as that
# holds in a cross build too.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" NEARCELL_X86_64)
check_symbol_exists(__aarch64__ "" NEARCELL_AARCH64)
set(isas portable)
if(NEARCELL_X86_64)
  list(APPEND isas avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mbmi2)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512vl)
elseif(NEARCELL_AARCH64)
  list(APPEND isas neon)
endif()
foreach(isa ${isas})
  nearcell_objects(nearcell_${isa} heat/batch.c heat/product.c search/kernels.c)
  string(TOUPPER ${isa} upper)
  target_compile_definitions(nearcell_${isa} PRIVATE NCELL_FOR_${upper})
  target_compile_options(nearcell_${isa} PRIVATE ${${isa}_flags})
  list(APPEND objects $<TARGET_OBJECTS:nearcell_${isa}>)
endforeach()

nearcell_libraries(nearcell nearcell ${objects})
foreach(target nearcell nearcell_static)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_C Threads::Threads m)
  if(NEARCELL_CUDA)
    target_link_libraries(${target} PRIVATE CUDA::cudart_static stdc++)
  endif()
endforeach()
