/* The passes of the power spectrum for Cortex-M3, without its slow long multiplies. spectrum.c is the same in
 * plain C, and has the rest. */
#include "kernels.h"

#if EK_CORE_V7M
#include "assembly.h"

/* r4, r5: the squares. r6, r7: the lags. r8: the total. r9 and r10 take turns as the sample before. */
#define PAIR(word, before, odd)                                                                 \
    "asr " odd ", " word ", #16; sxth " word ", " word "; add r8, " word "; add r8, " odd "\n"  \
    "add " before ", " odd "; mla " before ", " before ", " word ", lr\n" /* less 1, as the product may reach 2^31 */ \
    "adds r6, " before "; adc r7, r7, " before ", asr #31\n"                                    \
    "mul " word ", " word ", " word "; mla " word ", " odd ", " odd ", " word "; adds r4, " word "; adc r5, #0\n"

EK_NAKED void ek_measure(const int16_t *x, uint32_t count, ek_sums *sums)
{
    __asm__(EK_ENTER
            "movs r4, #0; movs r5, #0; lsrs r6, r1, #1; movs r7, #0; mov r8, #0; mov lr, #-1; ldrsh r9, [r0, #-2]\n"
            "1: ldm r0!, {r3, r11}\n" PAIR("r3", "r9", "r10") PAIR("r11", "r10", "r9")
            "subs r1, #4; bne 1b\n"
            "stm r2, {r4-r8}\n"
            EK_LEAVE);
}

/* The two samples at r0, emphasised and windowed, as z = re + 2^16·im. */
#define WINDOWED(z)                                                                                       \
    "ldrsh r2, [r0, #-2]; ldrsh " z ", [r0]; mla r2, r2, r8, r9; add r2, r2, " z ", lsl #14; asr r2, r10\n" \
    "ldrh r3, [r1], #2; mla r2, r2, r3, r11\n"                                                            \
    "ldrsh r3, [r0, #2]; mla " z ", " z ", r8, r9; add " z ", " z ", r3, lsl #14; asr " z ", r10\n"       \
    "ldrh r3, [r1], #2; mla " z ", " z ", r3, r11\n"                                                      \
    "bfc " z ", #0, #16; add " z ", " z ", r2, asr #16\n"

/* The window's table has, for each butterfly, its four pairs of weights in Q16 and the bytes from its samples to its results.
 * r8 to r10: the emphasis. r11: the half that rounds. r12: a quarter of the frame. lr: the first quarter's end. */
EK_NAKED void ek_first_pass(int16_t *x, const ek_fft *fft, const ek_emphasis *emphasis)
{
    __asm__(EK_ENTER
            "ldm r2, {r8-r10}; mov r11, #0x8000; ldr r12, [r1]; ldr r1, [r1, #8]\n"
            "add lr, r0, r12\n"
            "1:" WINDOWED("r4") "add r0, r12\n" WINDOWED("r5") "add r0, r12\n" WINDOWED("r6") "add r0, r12\n"
            WINDOWED("r7") "sub r0, r0, r12, lsl #1; sub r0, r12\n"
            "add r4, #0x8000\n" /* keeps every real part from borrowing, until the EORs */
            "subs r2, r4, r6; add r4, r6; subs r3, r5, r7; add r7, r5\n"           /* a − c, a + c, b − d, b + d */
            "add r5, r3, #0x8000; asrs r5, #16; sub r3, r5, r3, lsl #16\n"         /* −i·(b − d) */
            "subs r6, r4, r7; add r4, r7; adds r5, r2, r3; subs r7, r2, r3\n"
            "eor r4, #0x8000; eor r5, #0x8000; eor r6, #0x8000; eor r7, #0x8000\n"
            "ldrh r2, [r1], #2; add r2, r0; stm r2!, {r4-r7}\n"
            "adds r0, #4; cmp r0, lr; bne 1b\n"
            EK_LEAVE);
}

/* The bin `quarter` spans past r0, rotated by the twiddle at r1, into re and im in Q15. */
#define ROTATE(quarter, re, im, next)                                                                        \
    "ldrsh r2, [r0, #" quarter " * 4 * \\span]; ldrsh r3, [r0, #" quarter " * 4 * \\span + 2]\n"         \
    "ldrd r4, r5, [r1], #" next "\n"                                                                     \
    "mla " re ", r2, r4, r12; mls " re ", r3, r5, " re "; mla " im ", r2, r5, r12; mla " im ", r3, r4, " im "\n"

#define STORE(quarter, re, im) \
    "strh " re ", [r0, #" quarter " * 4 * \\span]; strh " im ", [r0, #" quarter " * 4 * \\span + 2]\n"

/* r12: the half that rounds. lr: the end of the twiddles. The stack: the end of the bins. */
EK_NAKED void ek_radix4_pass(ek_bin *bins, uint32_t points, uint32_t span, const void *twiddles)
{
    __asm__(EK_ENTER
            "add r1, r0, r1, lsl #2; push {r1}; mov r12, #0x4000; add lr, r3, #24 * 64\n"
            EK_FOR_SPAN(
                "1: sub r1, lr, #24 * 64\n"
                "2:" ROTATE("1", "r6", "r7", "8") ROTATE("2", "r8", "r9", "8") ROTATE("3", "r10", "r11", "24 * 64 / \\span - 16")
                "asrs r6, #15; add r4, r6, r10, asr #15; sub r6, r6, r10, asr #15\n" /* b + d in r4, r5 */
                "asrs r7, #15; add r5, r7, r11, asr #15; sub r7, r7, r11, asr #15\n" /* b − d in r6, r7 */
                "ldr r3, [r0]; sbfx r2, r3, #1, #15; asrs r3, #17\n"                 /* a/2 */
                "add r10, r2, r8, asr #15; sub r8, r2, r8, asr #15\n"                /* a/2 + c in r10, r11 */
                "add r11, r3, r9, asr #15; sub r9, r3, r9, asr #15\n"                /* a/2 − c in r8, r9 */
                "add r2, r8, r7; sub r3, r9, r6\n" STORE("1", "r2", "r3")
                "sub r2, r10, r4; sub r3, r11, r5\n" STORE("2", "r2", "r3")
                "sub r2, r8, r7; add r3, r9, r6\n" STORE("3", "r2", "r3")
                "add r4, r10; add r5, r11; strh r5, [r0, #2]; strh r4, [r0], #4\n"
                "cmp r1, lr; bne 2b\n"
                "add r0, #12 * \\span; ldr r2, [sp]; cmp r0, r2; bne 1b\n"
                "pop {r0}\n"));
}

/* r0 climbs from bin 1 and r1 descends from the last. */
EK_NAKED void ek_split_pass(ek_bin *bins, uint32_t points, const void *twiddles)
{
    __asm__(EK_ENTER
            "add r1, r0, r1, lsl #2; adds r0, #4; mov r12, #0x4000\n"
            "1:\n"
            ".rept 2\n"
            "ldrsh r3, [r0]; ldrsh r4, [r0, #2]; ldrsh r5, [r1, #-4]!; ldrsh r6, [r1, #2]\n"
            "add r3, r5; asrs r3, #1; subs r4, r6; asrs r4, #1\n"                           /* even */
            "subs r5, r3, r5; add r6, r4\n"                                                 /* odd */
            "ldrd r7, r8, [r2], #8\n"
            "mla r9, r5, r7, r12; mls r9, r6, r8, r9; mla r5, r5, r8, r12; mla r6, r6, r7, r5\n" /* odd, rotated */
            "add r5, r3, r9, asr #15; add r7, r4, r6, asr #15; mul r5, r5, r5; mla r5, r7, r7, r5; str r5, [r0], #4\n"
            "sub r5, r3, r9, asr #15; sub r7, r4, r6, asr #15; mul r5, r5, r5; mla r5, r7, r7, r5; str r5, [r1]\n"
            ".endr\n"
            "cmp r0, r1; bls 1b\n"
            EK_LEAVE);
}

#endif
