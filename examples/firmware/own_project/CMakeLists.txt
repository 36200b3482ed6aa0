# A product with its own start-up code and UART, for QEMU's mps2-an386. `edgekit hil --port` can verify it.
#     edgekit export home.ekm -o exported
#     cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.13)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(product C)

add_compile_options(-mthumb -mcpu=cortex-m4 -Os -Wall -Wextra -Werror)
add_link_options(-mthumb -mcpu=cortex-m4 -nostartfiles --specs=nano.specs -Wl,--gc-sections)
add_subdirectory(exported)

add_executable(product.elf main.c)
target_link_options(product.elf PRIVATE -T ${CMAKE_SOURCE_DIR}/memory.ld)
target_link_libraries(product.elf home_model)
