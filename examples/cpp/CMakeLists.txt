cmake_minimum_required(VERSION 3.16)
project(party CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
# The members that an initialiser leaves out are meant to be zero.
add_compile_options($<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wno-missing-field-initializers>)

find_package(ninegrid 0.1 REQUIRED)

add_executable(party party.cpp)
target_link_libraries(party PRIVATE ninegrid::ninegrid)

add_executable(party_static party.cpp)
target_link_libraries(party_static PRIVATE ninegrid::static)
