# Builds Townsfolk's C libraries with cargo, and installs them with their header, a CMake package and
# a pkg-config file.
cmake_minimum_required(VERSION 3.19)

file(STRINGS "${CMAKE_CURRENT_SOURCE_DIR}/../../Cargo.toml" version REGEX "^version = \"")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(Townsfolk VERSION ${version} LANGUAGES C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(TOWNSFOLK_BUILT "" CACHE PATH "A folder in which cargo has built the libraries already")
if(TOWNSFOLK_BUILT)
  set(built "${TOWNSFOLK_BUILT}")
else()
  set(built "${CMAKE_CURRENT_BINARY_DIR}/cargo/release")
  add_custom_target(libraries ALL
    COMMAND cargo build --locked --release -p townsfolk-c --target-dir "${CMAKE_CURRENT_BINARY_DIR}/cargo"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    USES_TERMINAL)
endif()

set(static_name "${CMAKE_STATIC_LIBRARY_PREFIX}townsfolk_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(shared_name "${CMAKE_SHARED_LIBRARY_PREFIX}townsfolk_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
# What Rust's standard library needs, when it is linked statically.
if(WIN32)
  set(system_libraries ws2_32 userenv ntdll bcrypt advapi32)
  install(FILES "${built}/townsfolk_c.dll.lib" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
elseif(APPLE)
  set(system_libraries m)
else()
  set(system_libraries pthread dl m)
endif()
list(TRANSFORM system_libraries PREPEND -l OUTPUT_VARIABLE system_flags)
list(JOIN system_flags " " system_flags)
file(RELATIVE_PATH pkg_config_to_prefix "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" "/")

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/Townsfolk")
configure_package_config_file(package/TownsfolkConfig.cmake.in TownsfolkConfig.cmake
  INSTALL_DESTINATION "${package}" PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(TownsfolkConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(package/townsfolk.pc.in townsfolk.pc @ONLY)

install(FILES "${built}/${static_name}" "${built}/${shared_name}" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(FILES include/townsfolk.h TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/TownsfolkConfig.cmake" "${PROJECT_BINARY_DIR}/TownsfolkConfigVersion.cmake"
  DESTINATION "${package}")
install(FILES "${PROJECT_BINARY_DIR}/townsfolk.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
