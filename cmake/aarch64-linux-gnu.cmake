# Cross-compiles for 64-bit Arm, and runs the result under qemu-user. Debian's cross GCC is too old
# for C23, so it gives only the linker and the libraries. With its libgomp, Clang makes one thread.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER clang-22)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(OpenMP_C_FLAGS -fopenmp=libgomp CACHE STRING "")
set(OpenMP_C_LIB_NAMES gomp CACHE STRING "")
set(OpenMP_gomp_LIBRARY -lgomp CACHE STRING "")
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
