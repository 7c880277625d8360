# The harness is compiled with the other tests, so that it keeps up with the library.
add_library(fuzz_objects OBJECT readers.c)
target_link_libraries(fuzz_objects PRIVATE nearcell::io_static)
target_include_directories(fuzz_objects PRIVATE ${PROJECT_SOURCE_DIR}/src)

if(CMAKE_C_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzz_readers)
  target_link_libraries(fuzz_readers PRIVATE fuzz_objects nearcell::io_static)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer -Wl,--wrap=open)
endif()
