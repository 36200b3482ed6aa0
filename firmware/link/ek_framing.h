/* Frames on the wire: a body and its CRC-32, escaped and delimited as in SLIP (RFC 1055). */
#ifndef EK_FRAMING_H
#define EK_FRAMING_H

#include "edgekit_link.h"

#define EK_CRC_BYTES 4

typedef enum { EK_FRAME_PENDING, EK_FRAME_SOUND, EK_FRAME_DAMAGED } ek_frame_status;

/* Takes bytes from `*bytes` up to `end` or the end of a frame, and moves `*bytes` on.
 * A sound frame's body is the first `*body` bytes of the inbox, until the next call. */
ek_frame_status ek_frame_receive(ek_inbox *inbox, const uint8_t **bytes, const uint8_t *end, uint32_t *body);

void ek_frame_send(const ek_port *port, const uint8_t *body, uint32_t size);

#endif
