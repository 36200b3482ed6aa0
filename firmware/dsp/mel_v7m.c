/* The mel sums for Cortex-M3, and with the DSP extension. mel.c is the same in plain C. */
#include "kernels.h"

#if EK_CORE_V7M || EK_CORE_DSP
#include "assembly.h"

/* r8 and r9 hold a stretch's weighted sum, r10 and r11 the last one's. FINISH adds (last − this) >> 8 to r4. */
#if EK_CORE_DSP
#define FIRST(power) "umull r8, r9, " power ", lr\n"
#define NEXT(power) "umlal r8, r9, " power ", lr\n"
#define FINISH "subs r10, r8; sbc r11, r9; add r4, r4, r10, lsr #8; add r4, r4, r11, lsl #24\n"
#else /* Long multiplies are slow, so the sum is in two parts, as in mel_v6m.c. */
#define FIRST(power) "mul r8, " power ", lr; lsr r9, " power ", #8; mul r9, r9, lr\n"
#define NEXT(power) "mla r8, " power ", lr, r8; lsrs " power ", #8; mla r9, " power ", lr, r9\n"
#define FINISH "sub r8, r8, r9, lsl #8; sub r10, r8; add r4, r4, r10, asr #8; add r4, r11; sub r4, r9\n"
#endif
#define SLOPE "ldrb lr, [r0], #1\n"

/* r3: pairs of bins left. r4: the stretch's plain sum. r7, r12: the spans and their end. */
EK_NAKED void ek_mel_sums(const ek_filterbank *bank, const ek_bin *bins, ek_pair *sums)
{
    __asm__(EK_ENTER
            "ldrd r4, r7, [r0]; ldr r0, [r0, #8]; ldrh r3, [r7], #2; add r1, r1, r3, lsl #2; add r12, r7, r4, lsl #1\n"
            "1: ldrh r3, [r7], #2; lsrs r3, #1; bcs 0f\n"
            "mov r4, #0; mov r8, #0; mov r9, #0; bne 2f; b 3f\n"
            "0: ldr r4, [r1], #4\n" SLOPE FIRST("r4") "beq 3f\n" /* an odd length */
            "2: ldm r1!, {r5, r6}; add r4, r5; add r4, r6\n" SLOPE NEXT("r5") SLOPE NEXT("r6")
            "subs r3, #1; bne 2b\n"
            "3:" FINISH "mov r10, r8; mov r11, r9; adds r4, #1; stm r2!, {r4}\n"
            "cmp r7, r12; bls 1b\n"
            EK_LEAVE);
}

#endif
