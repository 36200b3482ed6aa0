/* The store, in the second flash bank (RM0090, 3.6). Its twelve sectors are of 16, 64 and 128 KB; each serves
 * as one page, of which the first 16 KB are used. */
#include "board.h"
#include "stm32f4_registers.h"

#define WORDS (2u << FLASH_CR__PSIZE)
#define FIRST_SECTOR 16u /* as SNB numbers sector 12 */
#define ERRORS (BIT(FLASH_SR__WRPERR) | BIT(FLASH_SR__PGAERR) | BIT(FLASH_SR__PGPERR) | BIT(FLASH_SR__PGSERR))

static uint32_t address(uint32_t offset)
{
    const uint32_t page = offset / BOARD_STORE_PAGE_BYTES;
    const uint32_t start = page <= 4 ? page * 0x4000 : (page - 4) * 0x20000;
    return BOARD_STORE_ADDRESS + start + offset % BOARD_STORE_PAGE_BYTES;
}

static void unlock(uint32_t operation)
{
    FLASH_KEYR = 0x45670123;
    FLASH_KEYR = 0xCDEF89AB;
    FLASH_SR = ERRORS;
    FLASH_CR = operation | WORDS;
}

static void wait(void)
{
    __asm__ volatile("dsb" ::: "memory");
    while (FLASH_SR & BIT(FLASH_SR__BSY)) {}
}

static bool lock(void)
{
    FLASH_CR = BIT(FLASH_CR__LOCK);
    return !(FLASH_SR & ERRORS);
}

const void *board_flash_read(void *context, uint32_t offset, uint32_t size)
{
    (void)context, (void)size;
    return (const void *)(uintptr_t)address(offset);
}

bool board_flash_write(void *context, uint32_t offset, const void *bytes, uint32_t size)
{
    (void)context;
    unlock(BIT(FLASH_CR__PG));
    for (uint32_t i = 0; i < size; i += 4) {
        uint32_t word;
        __builtin_memcpy(&word, (const uint8_t *)bytes + i, 4);
        REG(address(offset + i)) = word;
        wait();
    }
    return lock();
}

bool board_flash_erase(void *context, uint32_t offset)
{
    (void)context;
    unlock(BIT(FLASH_CR__SER) | (FIRST_SECTOR + offset / BOARD_STORE_PAGE_BYTES) << FLASH_CR__SNB);
    FLASH_CR |= BIT(FLASH_CR__STRT);
    wait();
    return lock();
}
