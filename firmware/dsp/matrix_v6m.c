/* The affine map for Cortex-M0. matrix.c is the same in plain C. */
#include "kernels.h"

#if EK_CORE_V6M
#include "assembly.h"

/* Adds the pair of weights `w`, times r2 and r3, to `sum`. */
#define ROW(w, sum)                                   \
    "sxth r7, " w "; muls r7, r2; add " sum ", r7\n"  \
    "asrs " w ", #16; muls " w ", r3; add " sum ", " w "\n"

/* r6, r8 to r10: the sums. r11: the biases. r12: the end of x. lr: y. The stack: x, the shift, the end of y. */
EK_NAKED void ek_project(const ek_matrix *matrix, const int16_t *x, int16_t *y)
{
    __asm__(EK_ENTER
            "mov lr, r2; ldrh r3, [r0]; lsls r3, #1; adds r3, r2; ldr r2, [r0, #4]; push {r1-r3}\n"
            "ldrh r2, [r0, #2]; adds r2, #7; lsrs r2, #3; lsls r2, #4\n"
            "adds r2, r1; mov r12, r2; ldr r2, [r0, #12]; mov r11, r2; ldr r0, [r0, #8]\n"

            "1: mov r2, r11; ldm r2!, {r3-r6}; mov r11, r2; mov r8, r3; mov r9, r4; mov r10, r5; ldr r1, [sp]\n"
            "2:\n"
            ".rept 2\n"
            "ldm r1!, {r3}; sxth r2, r3; asrs r3, #16\n"
            "ldm r0!, {r4, r5}\n" ROW("r4", "r8") ROW("r5", "r9")
            "ldm r0!, {r4, r5}\n" ROW("r4", "r10") ROW("r5", "r6")
            ".endr\n"
            "cmp r1, r12; bne 2b\n"

            "mov r1, lr; ldr r2, [sp, #4]; ldr r3, [sp, #8]; movs r5, #1; lsls r5, #11; subs r5, #1\n"
            ".irp sum, r8, r9, r10, r6\n"
            "mov r4, \\sum; asrs r4, r2\n"
            "cmp r4, r5; ble 3f; movs r4, r5; 3: cmn r4, r5; bge 4f; rsbs r4, r5, #0; 4:\n" /* ek_saturate */
            "strh r4, [r1]; adds r1, #2; cmp r1, r3; beq 5f\n"
            ".endr\n"
            "mov lr, r1; b 1b\n"
            "5: add sp, #12\n" EK_LEAVE);
}

#endif
