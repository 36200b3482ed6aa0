/* The dot products for Cortex-M0. matrix.c is the same in plain C. */
#include "kernels.h"

#if EK_CORE_V6M
#include "assembly.h"

/* Adds the pair of weights `w`, times r2 and r3, to `sum`. */
#define ROW(w, sum) "sxth r7, " w "; muls r7, r2; add " sum ", r7; asrs " w ", #16; muls " w ", r3; add " sum ", " w "\n"

/* r6 and r8 to r10: the sums. */
EK_NAKED const int16_t *ek_dot_rows(const int16_t *w, const int16_t *x, const int16_t *end, int32_t sums[4])
{
    __asm__(EK_ENTER
            "mov r12, r2; mov lr, r3; ldr r6, [r3]; adds r3, #4; ldm r3!, {r2, r4, r5}; mov r8, r2; mov r9, r4; mov r10, r5\n"
            "1:\n"
            ".rept 2\n"
            "ldm r1!, {r3}; sxth r2, r3; asrs r3, #16\n"
            "ldm r0!, {r4, r5}\n" ROW("r4", "r6") ROW("r5", "r8")
            "ldm r0!, {r4, r5}\n" ROW("r4", "r9") ROW("r5", "r10")
            ".endr\n"
            "cmp r1, r12; bne 1b\n"
            "mov r1, lr; movs r2, r6; mov r3, r8; mov r4, r9; mov r5, r10; stm r1!, {r2-r5}\n"
            EK_LEAVE);
}

#endif
