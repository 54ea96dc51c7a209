add_executable(demo demo.c)
target_link_libraries(demo PRIVATE cuferry::cuferry m)
add_subdirectory(cpp)
