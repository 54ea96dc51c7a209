# Builds libcuferry with Go, as the imported target cuferry::cuferry. Also writes <build>/with-go, which runs any
# command with the same settings, as in `build/cmake/with-go go test ./...`.

find_program(GO_EXECUTABLE go)
if(NOT GO_EXECUTABLE)
  message(FATAL_ERROR "Go 1.25 or later is needed to build cuferry: https://go.dev/dl/")
endif()

# The overlay brings in the compiled kernels without writing to the source tree, and puts the header where Go's
# build cache sees it change.
set(overlay "\"${PROJECT_SOURCE_DIR}/capi/cuferry.h\": \"${PROJECT_SOURCE_DIR}/include/cuferry.h\"")
set(go_tags "")
set(cgo_cflags "-O2 -ffunction-sections -fdata-sections")
set(cgo_ldflags "-O2")
if(CUFERRY_HAVE_CUDA)
  string(APPEND overlay ", \"${PROJECT_SOURCE_DIR}/kernels/cuda/images.zip\": \"${CUFERRY_KERNEL_ARCHIVE}\"")
  list(APPEND go_tags cuda)
  # gorgonia.org/cu links -lcuda, which an empty archive satisfies: core/driver defines what is used of it.
  file(CONFIGURE OUTPUT no-cuda/libcuda.a CONTENT "!<arch>\n")
  string(APPEND cgo_cflags " \"-I${CUFERRY_CUDA_INCLUDE_DIR}\" -Wno-deprecated-declarations")
  string(APPEND cgo_ldflags " \"-L${CMAKE_BINARY_DIR}/no-cuda\" -Wl,--as-needed -Wl,--gc-sections")
endif()
if(CUFERRY_WERROR)
  list(APPEND go_tags werror)
endif()
list(JOIN go_tags "," go_tags)
file(CONFIGURE OUTPUT overlay.json CONTENT "{\"Replace\": {${overlay}}}\n")
configure_file("${CMAKE_CURRENT_LIST_DIR}/with-go.in" with-go @ONLY
               FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CUFERRY_SONAME libcuferry.so.0)
set(CUFERRY_LIBRARY "${CMAKE_BINARY_DIR}/lib/${CUFERRY_SONAME}")
set(exports "${CMAKE_CURRENT_LIST_DIR}/exports.map")
file(GLOB_RECURSE go_sources CONFIGURE_DEPENDS
     "${PROJECT_SOURCE_DIR}/capi/*" "${PROJECT_SOURCE_DIR}/core/*" "${PROJECT_SOURCE_DIR}/kernels/*.go"
     "${PROJECT_SOURCE_DIR}/kernels/*.s")
list(FILTER go_sources EXCLUDE REGEX "_test\\.go$|/testdata/")
add_custom_command(OUTPUT "${CUFERRY_LIBRARY}"
  COMMAND "${CMAKE_COMMAND}" -E rm -f "${CUFERRY_LIBRARY}"
  COMMAND "${CMAKE_BINARY_DIR}/with-go" "${GO_EXECUTABLE}" build -buildmode=c-shared -trimpath -o "${CUFERRY_LIBRARY}"
          "-ldflags=-extldflags '\"-Wl,-soname,${CUFERRY_SONAME},--version-script,${exports},-z,defs\"' -s -w" ./capi
  COMMAND "${CMAKE_COMMAND}" -E create_symlink ${CUFERRY_SONAME} "${CMAKE_BINARY_DIR}/lib/libcuferry.so"
  DEPENDS ${go_sources} ${CUFERRY_KERNEL_ARCHIVE} go.mod include/cuferry.h "${exports}" "${CMAKE_BINARY_DIR}/with-go"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMENT "Building ${CUFERRY_SONAME}" VERBATIM)
add_custom_target(cuferry_library ALL DEPENDS "${CUFERRY_LIBRARY}")

add_library(cuferry::cuferry SHARED IMPORTED GLOBAL)
set_target_properties(cuferry::cuferry PROPERTIES
  IMPORTED_LOCATION "${CUFERRY_LIBRARY}" IMPORTED_SONAME ${CUFERRY_SONAME}
  INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include" IMPORTED_NO_SYSTEM ON)
add_dependencies(cuferry::cuferry cuferry_library)
