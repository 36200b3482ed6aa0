/* The pipeline: front end, gate, scorer, decision. The twin of reference/recognizer.py.
 *
 * The workspace holds the scorer's state, then a score per label, then the front end's buffers.
 */
#include "ek_internal.h"

int ek_init(ek_recognizer *r, const ek_model *model, void *workspace, size_t bytes)
{
    if (bytes < model->workspace_bytes || (uintptr_t)workspace % 8 != 0) return EK_ERROR_MEMORY;
    const ek_frame blank = {{0}, 0, false, false};
    r->frame = blank;
    r->model = model;
    r->state = workspace;
    r->scores = (int32_t *)workspace + model->state_bytes / sizeof(int32_t);
    return ek_use_roster(r, model->roster);
}

int ek_use_roster(ek_recognizer *r, const ek_roster *roster)
{
    if (roster->count > r->model->capacity) return EK_ERROR_FULL;
    r->roster = roster;
    ek_reset(r);
    return EK_OK;
}

void ek_reset(ek_recognizer *r)
{
    r->model->scorer->reset(r->model->tables, r->state, r->roster);
    r->frames = 0;
    ek_next_take(r);
}

void ek_next_take(ek_recognizer *r)
{
    ek_framer_init(&r->framer, r->model->front_end, r->scores + r->model->capacity);
    ek_gate_reset(&r->gate);
    r->frame.ready = r->frame.speech = false;
}

size_t ek_analyse(ek_recognizer *r, const int16_t *samples, size_t count)
{
    ek_frame *frame = &r->frame;
    const size_t taken = ek_framer_push(&r->framer, samples, count);
    frame->ready = taken > 0 && ek_framer_ready(&r->framer);
    frame->speech = false;
    if (frame->ready) {
        frame->level = ek_frame_level(&r->framer);
        frame->speech = ek_gate_passes(r->model->gate, &r->gate, frame->level);
        if (frame->speech) ek_frame_features(&r->framer, frame->features);
    }
    return taken;
}

void ek_take(ek_recognizer *r)
{
    if (!r->frame.speech || r->frames == EK_MAX_FRAMES) return;
    r->model->scorer->take(r->model->tables, r->state, r->roster, r->frame.features, r->frame.level);
    r->frames++;
}

void ek_push(ek_recognizer *r, const int16_t *samples, size_t count)
{
    for (size_t at = 0; at < count;) {
        at += ek_analyse(r, samples + at, count - at);
        ek_take(r);
    }
}

ek_result ek_decide(ek_recognizer *r)
{
    return ek_judge(r, r->state, r->frames);
}

ek_result ek_judge(ek_recognizer *r, void *state, uint32_t frames)
{
    const ek_roster *roster = r->roster;
    ek_result result = {EK_NO_SPEECH, -1, NULL, frames, EK_NOT_SPEECH, r->scores};
    if (frames == 0) {
        for (uint32_t i = 0; i < roster->count; i++) r->scores[i] = 0;
        return result;
    }
    result.threshold = r->model->scorer->score(r->model->tables, state, roster, r->scores);
    if (result.threshold == EK_NOT_SPEECH) return result;

    uint32_t best = 0; /* the first of equals */
    for (uint32_t i = 1; i < roster->count; i++) {
        if (r->scores[i] > r->scores[best]) best = i;
    }
    result.outcome = EK_UNKNOWN;
    if (roster->count > 0 && r->scores[best] >= result.threshold) {
        result.outcome = EK_MATCH;
        result.label = (int32_t)best;
        result.name = roster->labels[best].name;
    }
    return result;
}
