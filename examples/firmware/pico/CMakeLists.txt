#     edgekit export home.ekm -o exported
#     cmake -B build -DPICO_SDK_PATH=... && cmake --build build
cmake_minimum_required(VERSION 3.13)
include(${PICO_SDK_PATH}/pico_sdk_init.cmake)
project(who C CXX ASM)
pico_sdk_init()

add_subdirectory(exported)
add_executable(who main.c ../dma_task/speakers.c)
target_include_directories(who PRIVATE ../dma_task)
target_link_libraries(who home_model pico_stdlib hardware_adc)
pico_add_extra_outputs(who)
