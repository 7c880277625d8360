# The objects that the core library takes for the GPU: the kernels, or else refusals.
if(NOT NEARCELL_CUDA)
  nearcell_objects(nearcell_device absent.c)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_library(nearcell_device OBJECT ${sources})
target_include_directories(nearcell_device PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
set_target_properties(nearcell_device PROPERTIES CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden)
# The distance rule needs every operation rounded, whatever flags an enclosing project sets.
target_compile_options(nearcell_device PRIVATE --fmad=false --ftz=false --prec-div=true
                       --prec-sqrt=true -Xcompiler=-ffp-contract=off,-fno-strict-aliasing)
