# cmake -S . -B build -Datenbind_DIR="$(atenbind config --cmake-dir)" && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(train C)

find_package(atenbind 0.1 REQUIRED)

add_executable(train train.c)
target_link_libraries(train PRIVATE atenbind::atenbind)
