cmake_minimum_required(VERSION 3.23)
project(distances LANGUAGES CXX)

if(NOT TARGET cuferry::cuferry)
  find_package(cuferry REQUIRED)
endif()
add_executable(distances distances.cpp)
target_compile_features(distances PRIVATE cxx_std_17)
target_link_libraries(distances PRIVATE cuferry::cuferry)
