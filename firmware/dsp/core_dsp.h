/* The shared inner loops with the DSP extension, which multiplies two pairs of 16-bit numbers at once.
 * core_scalar.h says what each computes. Compilers do not merge loads into LDM, hence the assembly. */
#ifndef EK_CORE_DSP_H
#define EK_CORE_DSP_H

#include <arm_acle.h>

EK_INLINE const int16_t *ek_dot_rows(const int16_t *w, const int16_t *x, const int16_t *end, int32_t sums[4])
{
    __asm__("1:\n .rept 2\n"
            "ldm %[x]!, {r4, r5}\n"
            ".irp pair, r4, r5\n"
            "ldm %[w]!, {r0-r3}\n"
            "smlad %[a], r0, \\pair, %[a]; smlad %[b], r1, \\pair, %[b]\n"
            "smlad %[c], r2, \\pair, %[c]; smlad %[d], r3, \\pair, %[d]\n"
            ".endr\n"
            ".endr\n"
            "cmp %[x], %[end]; bne 1b"
            : [w] "+r"(w), [x] "+r"(x), [a] "+r"(sums[0]), [b] "+r"(sums[1]), [c] "+r"(sums[2]), [d] "+r"(sums[3])
            : [end] "r"(end)
            : "r0", "r1", "r2", "r3", "r4", "r5", "cc", "memory");
    return w;
}

#define EK_PAIR_BIAS 0

EK_INLINE void ek_prepare_group(const int16_t *x, ek_group *query)
{
    int32_t base = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        query->pairs[i] = ((const ek_pair *)x)[i];
        base = __smlad((int32_t)query->pairs[i], (int32_t)query->pairs[i], base);
    }
    query->base = base;
}

typedef uint32_t ek_point[EK_MAX_DIMS / 2]; /* pairs in Q3 */

EK_INLINE void ek_prepare_point(const int16_t *x, uint32_t quads, ek_point point)
{
    const ek_pair *pair = (const ek_pair *)x;
    do {
        *point++ = *pair++ << 3 & 0xFFF8FFF8;
        *point++ = *pair++ << 3 & 0xFFF8FFF8;
    } while (--quads);
}

/* Each two dimensions have three words: both scales, then −mean × scale for each. */
EK_INLINE uint32_t ek_deviation(const void **table, const ek_point point, uint32_t quads)
{
    uint32_t sum = 0;
    __asm__("add pc, %[skip]; nop.n\n" /* into the unrolled loop, whose steps are 40 bytes long */
            ".rept 16\n"
            "ldm %[point]!, {r6, r8}; ldm.w %[entry]!, {r0-r5}\n"
            "smlabb r1, r0, r6, r1; smlatt r2, r0, r6, r2; pkhtb r1, r2, r1, asr #16; smlad %[sum], r1, r1, %[sum]\n"
            "smlabb r4, r3, r8, r4; smlatt r5, r3, r8, r5; pkhtb r4, r5, r4, asr #16; smlad %[sum], r4, r4, %[sum]\n"
            ".endr"
            : [entry] "+&r"(*table), [point] "+&r"(point), [sum] "+&r"(sum)
            : [skip] "r"(40 * (16 - quads))
            : "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r8", "memory");
    return sum;
}

#endif
