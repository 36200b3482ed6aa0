/* The nearest word of a codebook, by squared distance. The twin of dsp/search.py.
 *
 * A word is cut into groups of eight dimensions, and given up as soon as its distance so far reaches the best.
 * All words' first groups lie together, then a stopper that beats any distance, then their second groups, and so on.
 */
#include "kernels.h"

#if !EK_CORE_MVE

#if EK_CORE_PORTABLE
/* The squared distance over one group, less query->base. */
static int32_t group_distance(const ek_group *group, const ek_group *query)
{
    int32_t sum = group->base;
    for (int i = 0; i < 4; i++) {
        const uint32_t factors = group->pairs[i] + query->pairs[i];
        sum += (int32_t)(factors & 0xFFFF) * ((int32_t)factors >> 16);
    }
    return sum;
}

uint64_t ek_scan(const ek_group *words, uint32_t plane, const ek_group *query, const ek_group *end)
{
    int32_t best = (INT32_C(1) << 30) - query->base;
    uint32_t winner = 0;
    for (uint32_t k = 0; k < plane - 1; k++) {
        const ek_group *group = words + k, *q = query;
        int32_t distance = group_distance(group, q);
        while (distance < best && ++q != end) distance += q->base + group_distance(group += plane, q);
        if (distance < best) best = distance, winner = k;
    }
    return (uint64_t)(uint32_t)best << 32 | (uint32_t)(uintptr_t)(words + winner + 1);
}
#endif

ek_match ek_nearest(const ek_codebook *codebook, const int16_t *x)
{
    ek_group query[EK_MAX_DIMS / 8], *end = query;
    const int16_t *last = x + codebook->dims;
    do ek_prepare_group(x, end++);
    while ((x += 8) < last);
    const uint64_t found = ek_scan(codebook->words, codebook->size + 1u, query, end);
    const uint32_t bytes = (uint32_t)found - (uint32_t)(uintptr_t)codebook->words;
    return (ek_match){(bytes * 3277 >> 16) - 1, (int32_t)(found >> 32) + query->base}; /* 3277 / 2^16 is 1/20 */
}

void ek_codeword(const ek_codebook *codebook, uint32_t index, int16_t *word)
{
    const ek_group *group = (const ek_group *)codebook->words + index;
    for (const int16_t *end = word + codebook->dims; word < end; group += codebook->size + 1) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            *word++ = (int16_t)-((int32_t)group->pairs[i] >> 17);
            *word++ = (int16_t)-((int16_t)(group->pairs[i] ^ EK_PAIR_BIAS) >> 1);
        }
    }
}

#endif
