/* The nearest word of a codebook, by squared distance. The twin of dsp/search.py. */
#include "fixed.h"

ek_match ek_nearest(const ek_codebook *codebook, const int16_t *x)
{
    const int16_t *word = codebook->words;
    ek_match best = {0, INT32_MAX};
    for (uint32_t k = 0; k < codebook->size; k++, word += codebook->dims) {
        int32_t distance = 0;
        for (uint32_t i = 0; i < codebook->dims; i++) distance += (x[i] - word[i]) * (x[i] - word[i]);
        if (distance < best.distance) best = (ek_match){k, distance};
    }
    return best;
}

void ek_codeword(const ek_codebook *codebook, uint32_t index, int16_t *word)
{
    const int16_t *words = codebook->words;
    for (uint32_t i = 0; i < codebook->dims; i++) word[i] = words[index * codebook->dims + i];
}
