/* The codebooks scorer. Each label's template is an ek_codebook. */
#ifndef EK_CODEBOOKS_H
#define EK_CODEBOOKS_H

#include "edgekit.h"

typedef struct {
    const ek_codebook *universal;
    int32_t threshold;  /* Q12 */
    uint32_t min_frames; /* fewer are not judged */
} ek_codebooks;

extern const ek_scorer ek_codebooks_scorer;

#endif
