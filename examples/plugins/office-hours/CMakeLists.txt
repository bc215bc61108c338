cmake_minimum_required(VERSION 3.25)
project(office-hours VERSION 0.1.0 LANGUAGES CXX)

find_package(Cloche 0.1 REQUIRED)
cloche_add_plugin(office-hours SOURCES office_hours.cc SCHEMAS config)
