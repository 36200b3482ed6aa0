/* Scores a label by how much less distortion its codebook leaves than the universal one.
 * The twin of reference/codebooks.py. */
#include "ek_codebooks.h"

/* A distance is under 2^30 and there are at most 2^24 frames, so a sum is under 2^54. */
typedef struct {
    ek_heard heard;
    uint64_t universal;
    uint64_t labels[];
} distortions;

static void reset(const void *tables, void *state, const ek_roster *roster)
{
    distortions *sums = state;
    (void)tables;
    ek_heard_reset(&sums->heard);
    sums->universal = 0;
    for (uint32_t i = 0; i < roster->count; i++) sums->labels[i] = 0;
}

static void take(const void *tables, void *state, const ek_roster *roster, const int16_t *features,
                 int32_t level)
{
    const ek_codebooks *t = tables;
    distortions *sums = state;
    ek_heard_take(t->rejection, &sums->heard, features, level);
    sums->universal += (uint32_t)ek_metric_nearest(t->metric, t->universal, features).distance;
    for (uint32_t i = 0; i < roster->count; i++) {
        sums->labels[i] += (uint32_t)ek_metric_nearest(t->metric, roster->labels[i].data, features).distance;
    }
}

static int32_t score(const void *tables, void *state, const ek_roster *roster, int32_t *scores)
{
    const ek_codebooks *t = tables;
    const distortions *sums = state;
    const uint64_t universal = sums->universal / sums->heard.frames + 1;
    for (uint32_t i = 0; i < roster->count; i++) {
        const uint64_t own = sums->labels[i] / sums->heard.frames + 1;
        const int32_t ratio = (int32_t)(own * EK_SCORE_ONE / (own + universal)); /* 0 to 1 */
        scores[i] = (EK_SCORE_ONE - 2 * ratio) * (t->metric != NULL && t->metric->absolute ? 4 : 2);
    }
    return ek_rejection_threshold(t->rejection, &sums->heard);
}

const ek_scorer ek_codebooks_scorer = {reset, take, score};
