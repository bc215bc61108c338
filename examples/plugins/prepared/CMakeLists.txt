cmake_minimum_required(VERSION 3.25)
project(prepared VERSION 0.1.0 LANGUAGES CXX)

find_package(Cloche 0.1 REQUIRED)
cloche_add_plugin(prepared SOURCES prepared.cc SCHEMAS config)
