cmake_minimum_required(VERSION 3.25)
project(approval VERSION 0.1.0 LANGUAGES CXX)

find_package(Cloche 0.1 REQUIRED)
cloche_add_plugin(approval SOURCES approval.cc SCHEMAS tools)
