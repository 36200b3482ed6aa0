/* The twin of wire/session.py. Every number is little-endian, as the cores are. */
#include "ek_commands.h"
#include "ek_framing.h"

enum { START_UTTERANCE, START_NEXT_TAKE, START_LISTENING, START_LEARNING };
enum { RECORD_QUIET, RECORD_SPEECH, RECORD_TURN };
enum { CAN_TIME = 1, CAN_ENROLL = 2, CAN_RECORD = 4, CAN_LISTEN = 8 };

#define FRAME_RECORD_BYTES 13 /* before the features */
#define TURN_RECORD_BYTES 10

static uint32_t room(const ek_link *link)
{
    return link->request.room - link->reply_size;
}

static void put(ek_link *link, uint32_t value, uint32_t bytes)
{
    for (; bytes > 0 && room(link) > 0; bytes--, value >>= 8) link->reply[link->reply_size++] = (uint8_t)value;
}

static void put_text(ek_link *link, const char *text)
{
    for (; *text != '\0'; text++) put(link, (uint8_t)*text, 1);
}

static uint32_t argument(const ek_link *link)
{
    return link->request.bytes[3];
}

static uint32_t get16(const ek_link *link, uint32_t offset)
{
    const uint8_t *bytes = link->request.bytes + EK_HEADER_BYTES + offset;
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

/* The clock is read only for requests whose argument asks for it. */
static uint32_t now(const ek_link *link)
{
    return argument(link) && link->port->ticks ? link->port->ticks() : 0;
}

static int hello(ek_link *link)
{
    const ek_port *port = link->port;
    const ek_model *model = link->recognizer->model;
    uint32_t abilities = 0;
    if (port->ticks) abilities |= CAN_TIME;
    if (link->store && model->enroller) abilities |= CAN_ENROLL;
    if (port->microphone) abilities |= CAN_RECORD;
    if (link->listener) abilities |= CAN_LISTEN;
    const ek_learner *learner = link->listener ? link->listener->learner : NULL;
    const uint32_t fields[] = {
        EK_LINK_VERSION,
        model->hash,
        model->basis,
        model->front_end->rate,
        model->top_hz,
        model->front_end->hop,
        model->front_end->dims,
        model->template_bytes,
        link->request.room - EK_HEADER_BYTES - EK_CRC_BYTES,
        abilities,
        link->store ? link->store->roster.count : model->roster->count,
        link->store ? link->store->enrolled : 0,
        link->store ? link->store->unusable : 0,
        model->capacity,
        learner ? learner->slots : 0,
        port->tick_hz,
        port->clock_hz,
        port->stack_used ? port->stack_used() : 0,
        port->set_baud ? port->fast_bauds[0] : 0,
        port->set_baud ? port->fast_bauds[1] : 0,
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) put(link, fields[i], 4);
    put_text(link, port->name);
    return EK_OK;
}

static void put_turn(void *context, const ek_turn *turn)
{
    ek_link *link = context;
    put(link, RECORD_TURN, 1);
    put(link, turn->frame, 4);
    put(link, turn->outcome, 1);
    put(link, (uint32_t)turn->label, 4);
}

static int start(ek_link *link)
{
    ek_recognizer *r = link->recognizer;
    const uint32_t mode = argument(link);
    link->listening = false;
    if (mode == START_NEXT_TAKE) {
        ek_next_take(r);
        return EK_OK;
    }
    ek_use_roster(r, link->store ? &link->store->roster : r->model->roster);
    if (mode == START_UTTERANCE) return EK_OK;
    if (mode > START_LEARNING) return EK_BAD_REQUEST;
    if (!link->listener || (mode == START_LEARNING && !link->listener->learner)) return EK_ERROR_UNSUPPORTED;
    ek_listen_start(link->listener, mode == START_LEARNING, put_turn, link);
    link->listening = true;
    return EK_OK;
}

/* Takes as many samples as there is room to report on. The reply ends with that count. */
static int audio(ek_link *link, uint32_t size)
{
    ek_recognizer *r = link->recognizer;
    const int16_t *samples = (const int16_t *)(const void *)(link->request.bytes + EK_HEADER_BYTES);
    const uint32_t dims = r->model->front_end->dims;
    const uint32_t turns = link->listening ? TURN_RECORD_BYTES : 0;
    uint32_t taken = 0;
    while (taken < size / 2 && room(link) >= FRAME_RECORD_BYTES + 2 * dims + turns + 2) {
        const uint32_t began = now(link);
        taken += (uint32_t)ek_analyse(r, samples + taken, size / 2 - taken);
        const uint32_t analysed = now(link);
        if (link->listening) {
            ek_listen_take(link->listener);
        } else {
            ek_take(r);
        }
        const uint32_t scored = now(link);
        if (!r->frame.ready) continue;
        put(link, r->frame.speech ? RECORD_SPEECH : RECORD_QUIET, 1);
        put(link, (uint32_t)r->frame.level, 4);
        put(link, analysed - began, 4);
        put(link, scored - analysed, 4);
        for (uint32_t i = 0; r->frame.speech && i < dims; i++) put(link, (uint16_t)r->frame.features[i], 2);
    }
    put(link, taken, 2);
    return EK_OK;
}

static int decide(ek_link *link)
{
    if (link->listening) {
        ek_listen_end(link->listener);
        link->listening = false;
        return EK_OK;
    }
    const uint32_t began = now(link);
    const ek_result result = ek_decide(link->recognizer);
    put(link, now(link) - began, 4);
    put(link, result.outcome, 4);
    put(link, (uint32_t)result.label, 4);
    put(link, result.frames, 4);
    put(link, (uint32_t)result.threshold, 4);
    return EK_OK;
}

static int scores(ek_link *link)
{
    const ek_recognizer *r = link->recognizer;
    for (uint32_t i = get16(link, 0); i < r->roster->count && room(link) >= 4; i++) {
        put(link, (uint32_t)r->scores[i], 4);
    }
    return EK_OK;
}

static int describe(ek_link *link, bool with_template)
{
    const ek_recognizer *r = link->recognizer;
    const uint32_t index = get16(link, 0);
    if (index >= r->roster->count) return EK_BAD_REQUEST;
    const ek_label *label = &r->roster->labels[index];
    if (!with_template) {
        const ek_roster *built_in = r->model->roster;
        put(link, index >= built_in->count || label->data != built_in->labels[index].data, 1);
        put_text(link, label->name);
        return EK_OK;
    }
    for (uint32_t i = get16(link, 2); i < r->model->template_bytes && room(link) > 0; i++) {
        put(link, ((const uint8_t *)label->data)[i], 1);
    }
    return EK_OK;
}

static int change_store(ek_link *link, uint32_t size, int (*change)(ek_store *, const char *))
{
    char *name = (char *)link->request.bytes + EK_HEADER_BYTES;
    name[size] = '\0'; /* over the frame's CRC */
    link->listening = false;
    return link->store ? change(link->store, name) : EK_ERROR_UNSUPPORTED;
}

static int microphone(ek_link *link)
{
    if (!link->port->microphone) return EK_ERROR_UNSUPPORTED;
    uint32_t lost = 0;
    int16_t *samples = (int16_t *)(void *)(link->reply + link->reply_size);
    link->reply_size += 2 * (uint32_t)link->port->microphone(samples, (room(link) - 4) / 2, &lost);
    put(link, lost, 4);
    return EK_OK;
}

static int set_baud(ek_link *link)
{
    if (!link->port->set_baud || argument(link) >= EK_LINK_FAST_BAUDS) return EK_BAD_REQUEST;
    link->next_baud = link->port->fast_bauds[argument(link)];
    return EK_OK;
}

int ek_run_command(ek_link *link, uint32_t size)
{
    switch (link->request.bytes[2]) {
    case EK_HELLO: return hello(link);
    case EK_START: return start(link);
    case EK_AUDIO: return audio(link, size);
    case EK_DECIDE: return decide(link);
    case EK_SCORES: return size == 2 ? scores(link) : EK_BAD_REQUEST;
    case EK_LABEL: return size == 2 ? describe(link, false) : EK_BAD_REQUEST;
    case EK_TEMPLATE: return size == 4 ? describe(link, true) : EK_BAD_REQUEST;
    case EK_ENROLL: return change_store(link, size, ek_store_enroll);
    case EK_FORGET: return change_store(link, size, ek_store_forget);
    case EK_MICROPHONE: return microphone(link);
    case EK_SET_BAUD: return set_baud(link);
    default: return EK_BAD_REQUEST;
    }
}
