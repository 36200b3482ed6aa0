/* The twin of wire/framing.py. */
#include "ek_framing.h"

enum { END = 0xC0, ESCAPE = 0xDB, ESCAPED_END = 0xDC, ESCAPED_ESCAPE = 0xDD };

#define CRC_RESIDUE 0x2144DF1Cu /* the CRC of any body followed by its own CRC */

static ek_frame_status finish(ek_inbox *inbox, uint32_t size, uint32_t *body)
{
    const bool sound = !inbox->overflowed && size > EK_CRC_BYTES && ek_crc32(0, inbox->bytes, size) == CRC_RESIDUE;
    *body = size - EK_CRC_BYTES;
    inbox->size = 0;
    inbox->escaped = inbox->overflowed = false;
    return sound ? EK_FRAME_SOUND : EK_FRAME_DAMAGED;
}

ek_frame_status ek_frame_receive(ek_inbox *inbox, const uint8_t **bytes, const uint8_t *end, uint32_t *body)
{
    uint8_t *const frame = inbox->bytes;
    uint32_t size = inbox->size;
    for (const uint8_t *next = *bytes; next < end;) {
        uint8_t byte = *next++;
        if (byte == END) {
            inbox->escaped = false;
            if (size == 0) continue;
            *bytes = next;
            return finish(inbox, size, body);
        }
        if (inbox->escaped) {
            byte = byte == ESCAPED_END ? END : ESCAPE;
            inbox->escaped = false;
        } else if (byte == ESCAPE) {
            inbox->escaped = true;
            continue;
        }
        if (size < inbox->room) {
            frame[size++] = byte;
        } else {
            inbox->overflowed = true;
        }
    }
    inbox->size = size;
    *bytes = end;
    return EK_FRAME_PENDING;
}

static void send_escaped(const ek_port *port, const uint8_t *bytes, uint32_t size)
{
    uint32_t sent = 0;
    for (uint32_t i = 0; i < size; i++) {
        if (bytes[i] != END && bytes[i] != ESCAPE) continue;
        const uint8_t pair[2] = {ESCAPE, bytes[i] == END ? ESCAPED_END : ESCAPED_ESCAPE};
        port->send(bytes + sent, i - sent);
        port->send(pair, sizeof pair);
        sent = i + 1;
    }
    port->send(bytes + sent, size - sent);
}

void ek_frame_send(const ek_port *port, const uint8_t *body, uint32_t size)
{
    /* One END before cuts off any noise; two after let the frame end even if one is lost. */
    static const uint8_t ends[2] = {END, END};
    const uint32_t crc = ek_crc32(0, body, size);
    const uint8_t check[EK_CRC_BYTES] = {(uint8_t)crc, (uint8_t)(crc >> 8), (uint8_t)(crc >> 16), (uint8_t)(crc >> 24)};
    port->send(ends, 1);
    send_escaped(port, body, size);
    send_escaped(port, check, sizeof check);
    port->send(ends, 2);
}
