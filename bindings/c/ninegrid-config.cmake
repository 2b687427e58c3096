# Gives ninegrid::ninegrid, the shared library, and ninegrid::static, under the names that cargo-c installs.
if(TARGET ninegrid::ninegrid)
  return()
endif()

function(_ninegrid_import)
  get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  set(shared "lib/libninegrid${CMAKE_SHARED_LIBRARY_SUFFIX}")
  set(static "lib/${CMAKE_STATIC_LIBRARY_PREFIX}ninegrid${CMAKE_STATIC_LIBRARY_SUFFIX}")

  add_library(ninegrid::ninegrid SHARED IMPORTED)
  if(WIN32)
    set(shared "bin/ninegrid.dll")
    set_target_properties(ninegrid::ninegrid PROPERTIES
      IMPORTED_IMPLIB "${prefix}/lib/ninegrid.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
  endif()
  set_target_properties(ninegrid::ninegrid PROPERTIES
    IMPORTED_LOCATION "${prefix}/${shared}"
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include")

  # The system's libraries that rustc named for this build. CMake chooses MSVC's C runtime itself.
  file(STRINGS "${prefix}/lib/pkgconfig/ninegrid.pc" system REGEX "^Libs.private:")
  string(REGEX MATCHALL "-framework [^ ]+|-l[^ ]+" system "${system}")
  list(FILTER system EXCLUDE REGEX "^-l(gcc_s|msvcrt)$")
  list(TRANSFORM system REPLACE "^-l" "")

  add_library(ninegrid::static STATIC IMPORTED)
  set_target_properties(ninegrid::static PROPERTIES
    IMPORTED_LOCATION "${prefix}/${static}"
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include"
    INTERFACE_LINK_LIBRARIES "${system}")
endfunction()

_ninegrid_import()
