/* Scores a label by how much of the universal codebook's distortion its own codebook saves.
 * The twin of reference/codebooks.py. */
#include "ek_codebooks.h"

#define WORST_RATIO 16 /* scores stop at 1 - 16 */

/* A distance is under 2^30 and there are at most 2^24 frames, so a sum is under 2^54. */
typedef struct {
    uint64_t frames;
    uint64_t universal;
    uint64_t labels[];
} distortions;

static void reset(const void *tables, void *state, const ek_roster *roster)
{
    distortions *sums = state;
    (void)tables;
    sums->frames = sums->universal = 0;
    for (uint32_t i = 0; i < roster->count; i++) sums->labels[i] = 0;
}

static void take(const void *tables, void *state, const ek_roster *roster, const int16_t *features,
                 int32_t level)
{
    const ek_codebooks *t = tables;
    distortions *sums = state;
    (void)level;
    sums->frames++;
    sums->universal += (uint32_t)ek_nearest(t->universal, features).distance;
    for (uint32_t i = 0; i < roster->count; i++) {
        sums->labels[i] += (uint32_t)ek_nearest(roster->labels[i].data, features).distance;
    }
}

static int32_t score(const void *tables, void *state, const ek_roster *roster, int32_t *scores)
{
    const ek_codebooks *t = tables;
    const distortions *sums = state;
    const uint64_t universal = sums->universal / sums->frames + 1;
    for (uint32_t i = 0; i < roster->count; i++) {
        uint64_t ratio = sums->labels[i] / sums->frames * EK_SCORE_ONE / universal;
        if (ratio > WORST_RATIO * EK_SCORE_ONE) ratio = WORST_RATIO * EK_SCORE_ONE;
        scores[i] = EK_SCORE_ONE - (int32_t)ratio;
    }
    return sums->frames < t->min_frames ? EK_NOT_SPEECH : t->threshold;
}

const ek_scorer ek_codebooks_scorer = {reset, take, score};
