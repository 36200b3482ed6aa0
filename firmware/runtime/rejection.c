#include "ek_rejection.h"

#include "fixed.h"

void ek_heard_reset(ek_heard *heard)
{
    heard->frames = heard->levels = heard->squares = 0;
}

void ek_heard_take(ek_heard *heard, int32_t level)
{
    heard->frames++;
    heard->levels += (uint32_t)level;
    heard->squares += (uint32_t)(level * level);
}

int32_t ek_rejection_threshold(const ek_rejection *rejection, const ek_heard *heard)
{
    const uint64_t mean = heard->levels / heard->frames;
    const uint64_t swing = (heard->squares - mean * heard->levels) / heard->frames; /* up to `mean` too high */
    if (heard->frames < rejection->min_frames || swing < rejection->min_swing) return EK_NOT_SPEECH;
    return rejection->threshold + (int32_t)(rejection->caution / ek_isqrt(heard->frames));
}
