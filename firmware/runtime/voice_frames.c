/* The voice scorer's work per frame: level the channel, find the cell, judge whether it is speech.
 * The twin of reference/voice_frames.py. */
#include "ek_voice.h"
#include "fixed.h"

#define BLOCK 8         /* frames; a trend's past is at most 2 × 8 × 2047, and settles at 16 times the mean */
#define LEVELLING 154   /* the share of the recent mean that is put down to the channel, Q8 */
#define SHAPES 12       /* features that the detector sees one by one */
#define BANDS 4         /* groups of 8 features that it sees the size of */
#define MAX_HIDDEN 32
#define ODDS_LIMIT 256  /* one frame's log odds of speech, Q6 */
#define DOUBT (-768)    /* summed odds under which frames are not speech */
#define CELL_FRAMES 4096 /* so that residuals within ±7 sum within 16 bits */

enum {
    SWINGS = 0,
    MEANS = SWINGS + SHAPES,
    STEP_SIZES = MEANS + SHAPES,
    SWING_SIZES = STEP_SIZES + BANDS,
    MEAN_SIZES = SWING_SIZES + BANDS,
    RISE = MEAN_SIZES + BANDS,
    RISE_SIZE,
    REMOTENESS,
    CUES = 40 /* a multiple of 8 */
};

static int32_t magnitude(int32_t x)
{
    return x < 0 ? -x : x;
}

static int16_t feature(int32_t x)
{
    return (int16_t)ek_saturate(x, EK_FEATURE_LIMIT);
}

static void follow(ek_voice_trend *trend, int32_t value, bool block_ends)
{
    trend->block = (int16_t)(trend->block + value);
    if (block_ends) {
        trend->past = (int16_t)((trend->past >> 1) + trend->block);
        trend->block = 0;
    }
}

/* The log odds that the frame is speech, from its shape and how it differs from the frames before. */
static int32_t detect(const ek_voice_observer *observer, const ek_voice_context *context, const int16_t *x,
                      int32_t level, int32_t distance)
{
    int16_t cues[CUES] EK_ALIGNED = {0}, hidden[MAX_HIDDEN] EK_ALIGNED = {0};
    for (int band = 0; band < BANDS; band++) {
        int32_t steps = 0, swings = 0, means = 0;
        for (int d = 8 * band; d < 8 * band + 8; d++) {
            const int32_t mean = context->features[d].past >> 4;
            steps += magnitude(x[d] - context->last[d]);
            swings += magnitude(x[d] - mean);
            means += magnitude(mean);
        }
        cues[STEP_SIZES + band] = feature(steps >> 2);
        cues[SWING_SIZES + band] = feature(swings >> 2);
        cues[MEAN_SIZES + band] = feature(means >> 2);
    }
    for (int d = 0; d < SHAPES; d++) {
        const int32_t mean = context->features[d].past >> 4;
        cues[SWINGS + d] = feature(x[d] - mean);
        cues[MEANS + d] = feature(mean);
    }
    cues[RISE] = feature(context->started ? level - context->last_level : 0);
    cues[RISE_SIZE] = feature(magnitude(cues[RISE]));
    cues[REMOTENESS] = feature(ek_log2((uint32_t)distance + 1) - 17 * EK_LOG_ONE);

    ek_project(observer->hidden, cues, hidden);
    for (uint32_t i = 0; i < observer->hidden->rows; i++) {
        if (hidden[i] < 0) hidden[i] = 0;
    }
    ek_project(observer->odds, hidden, cues);
    return ek_saturate(cues[0], ODDS_LIMIT);
}

/* Fills in the record, and returns the squared distance to its cell. */
static int32_t locate(const ek_voice_observer *observer, const ek_voice_context *context, const int16_t *x,
                      ek_voice_record *record)
{
    int16_t levelled[EK_VOICE_DIMS], key[EK_MAX_DIMS] EK_ALIGNED = {0};
    for (int d = 0; d < EK_VOICE_DIMS; d++) {
        levelled[d] = feature(x[d] - (context->features[d].past * LEVELLING >> 12));
    }
    for (uint32_t d = 0; d < observer->cells->dims; d++) key[d] = levelled[d];
    const ek_match match = ek_nearest(observer->cells, key);

    const int8_t *mean = observer->means + match.index * EK_VOICE_DIMS;
    for (int d = 0; d < EK_VOICE_DIMS; d += 2) {
        const int32_t low = ek_saturate(ek_round_shift(levelled[d] - 8 * mean[d], 5), 7);
        const int32_t high = ek_saturate(ek_round_shift(levelled[d + 1] - 8 * mean[d + 1], 5), 7);
        record->residuals[d / 2] = (uint8_t)(low + 16 * high + 0x88);
    }
    record->cell = (uint8_t)match.index;
    return match.distance;
}

static void note(const void *tables, void *state, const int16_t *features, int32_t level, void *out)
{
    const ek_voice_observer *observer = ((const ek_voice *)tables)->observer;
    ek_voice_context *context = &((ek_voice_state *)state)->context;
    ek_voice_record *record = out;
    const int32_t distance = locate(observer, context, features, record);
    const int32_t odds = detect(observer, context, features, level, distance);
    if (context->odds.past + context->odds.block + odds < DOUBT) record->cell = EK_VOICE_CELLS;

    context->phase = (uint8_t)((context->phase + 1u) % BLOCK);
    const bool block_ends = context->phase == 0;
    follow(&context->odds, odds, block_ends);
    for (int d = 0; d < EK_VOICE_DIMS; d++) {
        follow(&context->features[d], features[d], block_ends);
        context->last[d] = features[d];
    }
    context->last_level = (int16_t)level;
    context->started = true;
}

/* A cell keeps its first CELL_FRAMES records, which takes about an hour of speech. */
static void add(const void *tables, void *state, const void *noted)
{
    ek_voice_statistics *statistics = &((ek_voice_state *)state)->statistics;
    const ek_voice_record *record = noted;
    (void)tables;
    const uint32_t cell = record->cell;
    statistics->heard++;
    if (cell >= EK_VOICE_CELLS || statistics->counts[cell] == CELL_FRAMES) return;
    statistics->frames++;
    statistics->counts[cell]++;
    int16_t *sum = statistics->sums[cell];
    for (int i = 0; i < EK_VOICE_DIMS / 2; i++, sum += 2) {
        const int32_t pair = record->residuals[i];
        sum[0] = (int16_t)(sum[0] + (pair & 15) - 8);
        sum[1] = (int16_t)(sum[1] + (pair >> 4) - 8);
    }
}

void ek_voice_reset(const void *tables, void *state, const ek_roster *roster)
{
    (void)tables, (void)roster;
    __builtin_memset(state, 0, sizeof(ek_voice_state));
}

void ek_voice_take(const void *tables, void *state, const ek_roster *roster, const int16_t *features,
                   int32_t level)
{
    ek_voice_record record;
    (void)roster;
    note(tables, state, features, level, &record);
    add(tables, state, &record);
}

static void clear(const void *tables, void *state)
{
    (void)tables;
    __builtin_memset(&((ek_voice_state *)state)->statistics, 0, sizeof(ek_voice_statistics));
}

const ek_memo ek_voice_memo = {.note = note, .add = add, .clear = clear};
