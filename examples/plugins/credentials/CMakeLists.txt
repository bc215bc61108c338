cmake_minimum_required(VERSION 3.25)
project(credentials VERSION 0.1.0 LANGUAGES C)

find_package(Cloche 0.1 REQUIRED)
cloche_add_plugin(credentials SOURCES credentials.c)
