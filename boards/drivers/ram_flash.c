/* A store for emulated boards whose "flash" is writable memory. It lasts as long as the emulator. */
#include "board.h"

#define STORE ((uint8_t *)BOARD_STORE_ADDRESS)

const void *board_flash_read(void *context, uint32_t offset, uint32_t size)
{
    (void)context, (void)size;
    return STORE + offset;
}

bool board_flash_write(void *context, uint32_t offset, const void *bytes, uint32_t size)
{
    (void)context;
    for (uint32_t i = 0; i < size; i++) STORE[offset + i] &= ((const uint8_t *)bytes)[i]; /* as flash would */
    return true;
}

bool board_flash_erase(void *context, uint32_t offset)
{
    (void)context;
    __builtin_memset(STORE + offset, 0xFF, BOARD_STORE_PAGE_BYTES);
    return true;
}
