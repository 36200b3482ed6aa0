/* The shared inner loops, for cores that multiply one pair of numbers at a time. */
#ifndef EK_CORE_SCALAR_H
#define EK_CORE_SCALAR_H

/* Adds x · row to sums, for four rows that take turns two columns at a time. Returns the next four rows. */
EK_INLINE const int16_t *ek_dot_rows(const int16_t *w, const int16_t *x, const int16_t *end, int32_t sums[4])
{
#if EK_CORE_V6M
#define EK_ROW(w, sum) "sxth r2, " w "; muls r2, r0; add " sum ", r2; asrs " w ", #16; muls " w ", r1; add " sum ", " w "\n"
    __asm__(".syntax unified\n"
            "1: ldm %[x]!, {r1}; sxth r0, r1; asrs r1, #16\n"
            "ldm %[w]!, {r3, r4}\n" EK_ROW("r3", "%[a]") EK_ROW("r4", "%[b]")
            "ldm %[w]!, {r3, r4}\n" EK_ROW("r3", "%[c]") EK_ROW("r4", "%[d]")
            "cmp %[x], %[end]; bne 1b"
            : [w] "+l"(w), [x] "+l"(x), [a] "+h"(sums[0]), [b] "+h"(sums[1]), [c] "+h"(sums[2]), [d] "+h"(sums[3])
            : [end] "h"(end)
            : "r0", "r1", "r2", "r3", "r4", "cc", "memory");
#undef EK_ROW
#else
    do {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++, x += 2, w += 8) {
#pragma GCC unroll 4
            for (int row = 0; row < 4; row++) sums[row] += x[0] * w[2 * row], sums[row] += x[1] * w[2 * row + 1];
        }
    } while (x != end);
#endif
    return w;
}

/* A codeword's pair holds v = −2 × word: v1 + 2^15 in the lower half, v0 in the upper.
 *
 * Winograd's inner product halves the multiplies: (x0 + v1)(x1 + v0) is x0·v0 + x1·v1, plus terms in x alone and
 * in v alone, which the bases take back. One addition makes both factors, and the 2^15 keeps it from borrowing. */
#define EK_PAIR_BIAS 0x8000

EK_INLINE void ek_prepare_group(const int16_t *x, ek_group *query)
{
    int32_t base = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++, x += 2) {
        query->pairs[i] = (uint32_t)(x[0] + x[1] * 65536);
        base += x[0] * x[0] + (x[1] - x[0] - EK_PAIR_BIAS) * x[1];
    }
    query->base = base;
}

/* A feature vector as ek_deviation wants it: in Q3, and offset by 2^14 as the means are. */
typedef int32_t ek_point[EK_MAX_DIMS];

EK_INLINE void ek_prepare_point(const int16_t *x, uint32_t quads, ek_point point)
{
    do {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) *point++ = 8 * *x++ + 16384;
    } while (--quads);
}

/* Σ z² of one Gaussian, four dimensions at a time. Moves *table on to the next Gaussian. */
EK_INLINE uint32_t ek_deviation(const void **table, const ek_point point, uint32_t quads)
{
    const uint32_t *entry = *table; /* the mean in the upper half, the scale in the lower */
    const int32_t *end = point + 4 * quads;
    uint32_t sum = 0;
#if EK_CORE_V6M
#define EK_TERM(x, mean, scale) \
    "ldrh r2, [%[entry], #" mean "]; subs " x ", r2; ldrh r2, [%[entry], #" scale "]; muls " x ", r2\n" \
    "asrs " x ", #16; muls " x ", " x "; adds %[sum], " x "\n"
    __asm__(".syntax unified\n"
            "1: ldm %[point]!, {r0, r1}\n" EK_TERM("r0", "2", "0") EK_TERM("r1", "6", "4")
            "ldm %[point]!, {r0, r1}\n" EK_TERM("r0", "10", "8") EK_TERM("r1", "14", "12")
            "adds %[entry], #16; cmp %[point], %[end]; bne 1b"
            : [entry] "+l"(entry), [point] "+l"(point), [sum] "+l"(sum)
            : [end] "r"(end)
            : "r0", "r1", "r2", "cc", "memory");
#undef EK_TERM
#elif EK_CORE_V7M
#define EK_TERM(x, entry) \
    "sub " x ", " x ", " entry ", lsr #16; uxth " entry ", " entry "; mul " x ", " x ", " entry "\n" \
    "asr " x ", " x ", #16; mla %[sum], " x ", " x ", %[sum]\n"
    __asm__("1: ldm %[point]!, {r0-r3}; ldm %[entry]!, {r4-r6, r8}\n"
            EK_TERM("r0", "r4") EK_TERM("r1", "r5") EK_TERM("r2", "r6") EK_TERM("r3", "r8")
            "cmp %[point], %[end]; bne 1b"
            : [entry] "+r"(entry), [point] "+r"(point), [sum] "+r"(sum)
            : [end] "r"(end)
            : "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r8", "cc", "memory");
#undef EK_TERM
#else
    for (; point != end; point++, entry++) {
        const int32_t z = (*point - (int32_t)(*entry >> 16)) * (int32_t)(*entry & 0xFFFF) >> 16;
        sum += (uint32_t)(z * z);
    }
#endif
    *table = entry;
    return sum;
}

#endif
