cmake_minimum_required(VERSION 3.25)
project(tour LANGUAGES CXX)

find_package(Cloche 0.1 REQUIRED)

add_executable(tour tour.cc)
target_link_libraries(tour PRIVATE Cloche::client)
