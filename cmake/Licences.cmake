# Gathers the licences of everything that is linked into the library, as CUFERRY_NOTICES.

set(CUFERRY_NOTICES "${CMAKE_BINARY_DIR}/THIRD_PARTY_LICENSES")
set(runtime "")
if(WIN32)
  find_file(CUFERRY_MINGW_LICENCE NAMES COPYING.MinGW-w64-runtime.txt COPYING copyright NO_DEFAULT_PATH
            PATHS /usr/share/doc/mingw-w64-common /usr/share/licenses/mingw64-crt /usr/share/licenses/mingw-w64-crt
            DOC "The licence of mingw-w64's runtime, parts of which are linked in" REQUIRED)
  set(runtime "${CUFERRY_MINGW_LICENCE}")
endif()
add_custom_command(OUTPUT "${CUFERRY_NOTICES}"
  COMMAND "${CMAKE_BINARY_DIR}/with-go" sh "${CMAKE_CURRENT_LIST_DIR}/gather-licences.sh" "${GO_EXECUTABLE}"
          "${CUFERRY_NOTICES}" ${runtime}
  DEPENDS go.mod "${CMAKE_CURRENT_LIST_DIR}/gather-licences.sh" "${CMAKE_BINARY_DIR}/with-go"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMENT "Gathering licences" VERBATIM)
add_custom_target(cuferry_notices ALL DEPENDS "${CUFERRY_NOTICES}")
add_dependencies(cuferry_notices cuferry_library)
add_dependencies(cuferry::cuferry cuferry_notices)
