# Each test_*.c is a program that tests the C interface, on the CPU and on the simulated driver.
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE cuferry::cuferry Threads::Threads m)
  add_test(NAME ${name}.cpu COMMAND ${name})
  set_tests_properties(${name}.cpu PROPERTIES ENVIRONMENT CUFERRY_DEVICE=cpu FIXTURES_REQUIRED wine)
  if(CUFERRY_HAVE_CUDA)
    # On Windows the simulator lies beside the program.
    add_test(NAME ${name}.sim COMMAND ${name})
    set_tests_properties(${name}.sim PROPERTIES FIXTURES_REQUIRED wine
                         ENVIRONMENT "CUFERRY_DEVICE=gpu;LD_LIBRARY_PATH=${CMAKE_BINARY_DIR}/sim")
  endif()
endforeach()
