/* The dot products with the DSP extension. matrix.c is the same in plain C. */
#include "kernels.h"

#if EK_CORE_DSP
#include "assembly.h"

/* Adds each row's next two weights, times the pair `x`, to the sums in r8 to r11. */
#define ROWS(x)                                                                       \
    "ldm r0!, {r4-r7}; smlad r8, r4, " x ", r8; smlad r9, r5, " x ", r9\n"            \
    "smlad r10, r6, " x ", r10; smlad r11, r7, " x ", r11\n"

EK_NAKED const int16_t *ek_dot_rows(const int16_t *w, const int16_t *x, const int16_t *end, int32_t sums[4])
{
    __asm__(EK_ENTER
            "ldm r3, {r8-r11}\n"
            "1: ldm r1!, {r12, lr}\n" ROWS("r12") ROWS("lr")
            "ldm r1!, {r12, lr}\n" ROWS("r12") ROWS("lr")
            "cmp r1, r2; bne 1b\n"
            "stm r3, {r8-r11}\n"
            EK_LEAVE);
}

#endif
