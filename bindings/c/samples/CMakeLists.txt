cmake_minimum_required(VERSION 3.19)
project(TownsfolkSamples C CXX)
find_package(Townsfolk REQUIRED)

add_executable(gunshot gunshot.c)
target_link_libraries(gunshot Townsfolk::static)

add_executable(gunshot_cpp gunshot.cpp)
target_compile_features(gunshot_cpp PRIVATE cxx_std_17)
target_link_libraries(gunshot_cpp Townsfolk::shared)
