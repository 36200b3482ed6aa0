/* The workstation as a board: the link is standard input and output, and the store is an array. */
#define _POSIX_C_SOURCE 200809L
#include "board.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

uint32_t stack_used(void);

uint32_t native_store[BOARD_STORE_PAGE_BYTES * BOARD_STORE_PAGES / 4];

void board_init(void) {}
void board_wait(void) {}
uint32_t board_ticks(void) { return 0; }
uint32_t stack_used(void) { return 0; }

size_t board_receive(uint8_t *bytes, size_t room)
{
    static uint8_t buffer[4096];
    static size_t taken, filled;
    if (taken == filled) {
        fflush(stdout);
        const ssize_t count = read(0, buffer, sizeof buffer);
        if (count <= 0) exit(0);
        taken = 0;
        filled = (size_t)count;
    }
    size_t count = 0;
    while (count < room && taken < filled) bytes[count++] = buffer[taken++];
    return count;
}

void board_send(const uint8_t *bytes, size_t count)
{
    fwrite(bytes, 1, count, stdout);
}
