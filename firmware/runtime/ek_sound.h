/* The sound scorer. Each label's template is an ek_codebook of typical summaries. */
#ifndef EK_SOUND_H
#define EK_SOUND_H

#include "edgekit.h"

typedef struct {
    const ek_matrix *discriminant; /* from a summary to a space where clips of one label vary by 64 */
    int32_t threshold;             /* Q12 */
} ek_sound;

extern const ek_scorer ek_sound_scorer;

#endif
