/* The voice scorer's work per frame: level the channel, find the cell, judge whether it is speech.
 * The twin of reference/voice_frames.py. */
#include "ek_voice.h"
#include "fixed.h"

#define BLOCK 8          /* frames; `past` is at most 2 × 8 × 2047, and settles at 16 times the mean */
#define SHAPES 12       /* features that the detector sees one by one */
#define BANDS 4         /* groups of 8 features that it sees the size of */
#define MAX_HIDDEN 32
#define ODDS_LIMIT 127
#define DOUBT (-192)    /* summed odds under which frames are not speech */
#define CELL_FRAMES 4096 /* so that residuals within ±7 sum within 16 bits */

enum { CHANGES = EK_VOICE_DIMS, ODDS }; /* in `block` and `past` */

/* The detector's cues. */
enum {
    SWINGS = 0,
    MEANS = SWINGS + SHAPES,
    STEP_SIZES = MEANS + SHAPES,
    SWING_SIZES = STEP_SIZES + BANDS,
    MEAN_SIZES = SWING_SIZES + BANDS,
    RISE = MEAN_SIZES + BANDS,
    RISE_SIZE,
    UNREST,
    REMOTENESS,
    CUES
};

static int32_t magnitude(int32_t x)
{
    return x < 0 ? -x : x;
}

static int16_t feature(int32_t x)
{
    return (int16_t)ek_saturate(x, EK_FEATURE_LIMIT);
}

/* Twice the log odds that the frame is speech, from its shape and how it differs from the frames before. */
static int32_t detect(const ek_voice_observer *observer, const ek_voice_context *context, const int16_t *x,
                      int16_t rise, int32_t distance)
{
    int16_t cues[CUES] EK_ALIGNED = {0}, hidden[MAX_HIDDEN] EK_ALIGNED = {0};
    for (int band = 0; band < BANDS; band++) {
        int32_t steps = 0, swings = 0, means = 0;
        for (int d = 8 * band; d < 8 * band + 8; d++) {
            const int32_t mean = context->past[d] >> 4;
            steps += magnitude(x[d] - context->last[d]);
            swings += magnitude(x[d] - mean);
            means += magnitude(mean);
        }
        cues[STEP_SIZES + band] = feature(steps >> 2);
        cues[SWING_SIZES + band] = feature(swings >> 2);
        cues[MEAN_SIZES + band] = feature(means >> 2);
    }
    for (int d = 0; d < SHAPES; d++) {
        const int32_t mean = context->past[d] >> 4;
        cues[SWINGS + d] = feature(x[d] - mean);
        cues[MEANS + d] = feature(mean);
    }
    cues[RISE] = rise;
    cues[RISE_SIZE] = (int16_t)magnitude(rise);
    cues[UNREST] = feature((context->past[CHANGES] + context->block[CHANGES]) >> 3);
    cues[REMOTENESS] = feature(ek_log2((uint32_t)distance + 1) - 17 * EK_LOG_ONE);

    ek_project(observer->hidden, cues, hidden);
    for (uint32_t i = 0; i < observer->hidden->rows; i++) {
        if (hidden[i] < 0) hidden[i] = 0;
    }
    ek_project(observer->odds, hidden, cues);
    return ek_saturate(cues[0], ODDS_LIMIT);
}

/* Fills in the record's cell and residuals, and returns the squared distance to the cell. */
static int32_t locate(const ek_voice_cells *cells, const int16_t *past, const int16_t *x, ek_voice_record *record)
{
    int16_t levelled[EK_VOICE_DIMS], key[EK_VOICE_DIMS] EK_ALIGNED = {0};
    for (int d = 0; d < EK_VOICE_DIMS; d++) levelled[d] = feature(x[d] - (past[d] * cells->levelling >> 12));
    for (uint32_t d = 0; d < cells->keys->dims; d++) key[d] = levelled[d];
    const ek_match match = ek_nearest(cells->keys, key);

    const int8_t *mean = cells->means + match.index * EK_VOICE_DIMS;
    const int8_t *axis = cells->axes + match.index * 2 * EK_VOICE_DIMS;
    int16_t *offsets = levelled;
    int32_t first = 0, second = 0; /* under 32 × 2^12 × 2^7 */
    for (int d = 0; d < EK_VOICE_DIMS; d++) {
        const int32_t offset = levelled[d] - 8 * mean[d];
        offsets[d] = (int16_t)offset;
        first += offset * axis[d];
        second += offset * axis[EK_VOICE_DIMS + d];
    }
    first >>= 7;
    second >>= 7;
    for (int d = 0; d < EK_VOICE_DIMS; d++) {
        const int32_t rest = 128 * offsets[d] - first * axis[d] - second * axis[EK_VOICE_DIMS + d];
        key[d] = (int16_t)(ek_saturate(ek_round_shift(rest, 12), 7) + 8);
    }
    for (int i = 0; i < EK_VOICE_DIMS / 2; i++) record->residuals[i] = (uint8_t)(key[2 * i] + 16 * key[2 * i + 1]);
    record->cell = (uint8_t)match.index;
    return match.distance;
}

static void follow(ek_voice_context *context, const int16_t *restrict features, int32_t level)
{
    for (int d = 0; d < EK_VOICE_DIMS; d++) {
        context->block[d] = (int16_t)(context->block[d] + features[d]);
        context->last[d] = features[d];
    }
    context->last_level = (int16_t)level;
    if (++context->phase < BLOCK) return;
    context->phase = 0;
    for (int d = 0; d <= ODDS; d++) {
        context->past[d] = (int16_t)((context->past[d] >> 1) + context->block[d]);
        context->block[d] = 0;
    }
}

static void note(const void *tables, void *state, const int16_t *features, int32_t level, void *out)
{
    const ek_voice_observer *observer = ((const ek_voice *)tables)->observer;
    ek_voice_context *context = &((ek_voice_state *)state)->context;
    ek_voice_record *record = out;
    const int32_t distance = locate(observer->cells, context->past, features, record);
    const int16_t rise = feature(context->last_level == 0 ? 0 : level - context->last_level);
    context->block[CHANGES] = (int16_t)(context->block[CHANGES] + magnitude(rise));
    /* Frames overlap by half, so the detector loses little by seeing every second one. */
    record->odds = (int8_t)(context->phase % 2 ? detect(observer, context, features, rise, distance) : 0);
    context->block[ODDS] = (int16_t)(context->block[ODDS] + record->odds);
    if (context->past[ODDS] + context->block[ODDS] < DOUBT) record->cell = EK_VOICE_CELLS;
    follow(context, features, level);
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
    statistics->odds += record->odds;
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
