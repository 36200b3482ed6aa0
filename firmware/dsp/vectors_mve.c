/* Projection, search and Gaussians with Helium. matrix.c, search.c and gaussians.c are the same in plain C.
 *
 * Rows and codewords come four at a time, taking turns eight dimensions at a time.
 */
#include "kernels.h"

#if EK_CORE_MVE

#define HELD 4 /* a feature vector of up to this many vectors stays in registers */

/* Calls `kernel`, whose last argument is the feature vector's length in vectors, with a constant there if it can. */
#define BY_LENGTH(kernel, tables, x)                                                     \
    (tables->dims <= 8    ? kernel(tables, x, 1)                                         \
     : tables->dims <= 16 ? kernel(tables, x, 2)                                         \
     : tables->dims <= 24 ? kernel(tables, x, 3)                                         \
     : tables->dims <= 32 ? kernel(tables, x, 4)                                         \
                          : kernel(tables, x, (tables->dims + 7u) / 8))

EK_INLINE const int16_t *dot_rows(const int16_t *w, int16x8_t x, int32_t sums[4])
{
#pragma GCC unroll 4
    for (int row = 0; row < 4; row++, w += 8) sums[row] = vmladavaq_s16(sums[row], x, vld1q_s16(w));
    return w;
}

void ek_project(const ek_matrix *matrix, const int16_t *x, int16_t *y)
{
    const int16_t *w = matrix->weights;
    const int32_t *bias = matrix->bias, shift = -(int32_t)matrix->shift;
    const uint32_t length = (matrix->columns + 7u) / 8;
    for (int32_t left = matrix->rows; left > 0; left -= 4, bias += 4, y += 4) {
        int32_t sums[4] = {bias[0], bias[1], bias[2], bias[3]};
        for (uint32_t i = 0; i < length; i++) w = dot_rows(w, vld1q_s16(x + 8 * i), sums);
        const int32x4_t all = {sums[0], sums[1], sums[2], sums[3]}, scaled = vshlq_r_s32(all, shift);
        const int32x4_t held = vmaxq_s32(vminq_s32(scaled, vdupq_n_s32(EK_FEATURE_LIMIT)), vdupq_n_s32(-EK_FEATURE_LIMIT));
        vstrhq_p_s32(y, held, vctp32q((uint32_t)left));
    }
}

#define KEEP(sum, row) "cmp " sum ", %[best]; itt lt; movlt %[best], " sum "; addlt %[mark], lr, #" row " << 16\n"

/* Adds the dot products of four words' next vectors with `x` to their sums. */
#define DOTS(x) ".irp sum, r0, r2, r4, r6\n vldrh.u16 q0, [%[w]], #16; vmlava.s16 \\sum, q0, " x "\n .endr\n"

/* Visits every word. `mark` becomes the winner's row, and in its lower half the number of fours that were left. */
#define SCAN(dots, ...)                                                                                     \
    __asm__("dls lr, %[fours]\n"                                                                            \
            "1: ldm %[w]!, {r0, r2, r4, r6}\n" dots                                                         \
            "cmp r0, %[best]; ittt ge; cmpge r2, %[best]; cmpge r4, %[best]; cmpge r6, %[best]; bge 2f\n"   \
            KEEP("r0", "0") KEEP("r2", "1") KEEP("r4", "2") KEEP("r6", "3")                                 \
            "2: le lr, 1b"                                                                                  \
            : [w] "+&r"(w), [best] "+&r"(best), [mark] "+&r"(mark)                                          \
            : [fours] "r"(fours), __VA_ARGS__                                                               \
            : "r0", "r1", "r2", "r4", "r6", "lr", "q0", "q1", "cc", "memory")

#define VECTOR(name, i) [name] "w"(vld1q_s16(x + 8 * i))

/* Each four words are their squared lengths, as int32_t, then −2 × their values. The last word fills its four. */
EK_INLINE ek_match nearest(const ek_codebook *codebook, const int16_t *x, uint32_t length)
{
    const int16_t *w = codebook->words;
    const uint32_t fours = (codebook->size + 3u) / 4;
    uint32_t mark = 0;
    int32_t own = 0, best = INT32_MAX;
    for (uint32_t i = 0; i < length; i++) own = vmladavaq_s16(own, vld1q_s16(x + 8 * i), vld1q_s16(x + 8 * i));
    if (length == 1) SCAN(DOTS("%q[a]"), VECTOR(a, 0));
    else if (length == 2) SCAN(DOTS("%q[a]") DOTS("%q[b]"), VECTOR(a, 0), VECTOR(b, 1));
    else if (length == 3) SCAN(DOTS("%q[a]") DOTS("%q[b]") DOTS("%q[c]"), VECTOR(a, 0), VECTOR(b, 1), VECTOR(c, 2));
    else if (length == 4) SCAN(DOTS("%q[a]") DOTS("%q[b]") DOTS("%q[c]") DOTS("%q[d]"), VECTOR(a, 0), VECTOR(b, 1), VECTOR(c, 2), VECTOR(d, 3));
    else SCAN("mov r1, %[x]\n 3: vldrh.u16 q1, [r1], #16\n" DOTS("q1") "cmp r1, %[end]; bne 3b\n", [x] "r"(x), [end] "r"(x + 8 * length));
    return (ek_match){4 * (fours - (mark & 0xFFFF)) + (mark >> 16), best + own};
}

ek_match ek_nearest(const ek_codebook *codebook, const int16_t *x)
{
    return BY_LENGTH(nearest, codebook, x);
}

void ek_codeword(const ek_codebook *codebook, uint32_t index, int16_t *word)
{
    const uint32_t length = (codebook->dims + 7u) / 8;
    const int16_t *w = (const int16_t *)codebook->words + index / 4 * (8 + 32 * length) + 8 + index % 4 * 8;
    for (uint32_t i = 0; i < length; i++) vst1q_s16(word + 8 * i, vhsubq_s16(vdupq_n_s16(0), vld1q_s16(w + 32 * i)));
}

/* Each Gaussian is a vector of means and a vector of scales, for each eight dimensions. */
EK_INLINE int32_t log_likelihood(const ek_gaussians *gaussians, const int16_t *x, uint32_t length)
{
    int16x8_t held[HELD];
#pragma GCC unroll 4
    for (uint32_t i = 0; i < HELD; i++) held[i] = vshlq_n_s16(vld1q_s16(x + 8 * i), 3);
    const int16_t *entry = gaussians->table;
    const int32_t *peak = gaussians->peaks;
    int32_t total = EK_LOG_ZERO;
    EK_ROLLED
    for (uint32_t count = gaussians->size; count; count--) {
        uint32_t sum = 0;
#pragma GCC unroll 4
        for (uint32_t i = 0; i < length; i++, entry += 16) {
            const int16x8_t point = length <= HELD ? held[i] : vshlq_n_s16(vld1q_s16(x + 8 * i), 3);
            const int16x8_t z = vmulhq_s16(vsubq_s16(point, vld1q_s16(entry)), vld1q_s16(entry + 8));
            sum += (uint32_t)vmladavq_s16(z, z);
        }
        total = ek_log_add(total, *peak++ - (int32_t)(sum >> gaussians->shift));
    }
    return total;
}

int32_t ek_log_likelihood(const ek_gaussians *gaussians, const int16_t *x)
{
    return BY_LENGTH(log_likelihood, gaussians, x);
}

#endif
