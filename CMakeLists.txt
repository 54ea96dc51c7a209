cmake_minimum_required(VERSION 3.23...3.31)

file(STRINGS include/cuferry.h version REGEX "^#define CUFERRY_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(cuferry VERSION ${version} LANGUAGES C
        DESCRIPTION "GPU computing from host array to host array, at any size, on any NVIDIA card or none")

option(CUFERRY_TESTS "Build the tests, the examples and the simulated driver" OFF)
option(CUFERRY_WERROR "Make compiler warnings errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${CUFERRY_WERROR}>:-Werror>)

include(cmake/Cuda.cmake)
include(cmake/GoLibrary.cmake)
include(cmake/Licences.cmake)

add_executable(cuferry-info tools/info.c)
target_link_libraries(cuferry-info PRIVATE cuferry::cuferry m)

include(cmake/Install.cmake)

if(CUFERRY_TESTS)
  enable_testing()
  if(WIN32)
    set(CMAKE_CROSSCOMPILING_EMULATOR "${CMAKE_BINARY_DIR}/wine")
    add_subdirectory(tests/wine)
  endif()
  add_subdirectory(examples)
  add_subdirectory(tests/c)
  if(CUFERRY_HAVE_CUDA)
    add_subdirectory(tests/sim)
  endif()
endif()
