#include "sponge.h"

#include "engine.h"

#define LANE 8

void pqc_sw_sponge_open(sponge *s, pqc_algorithm function) {
#define SHAPE(hash, rate, suffix) [hash] = {rate, suffix},
    static const struct {
        uint8_t rate, suffix;
    } shapes[] = {EACH_SPONGE(SHAPE)};
    pqc_keccak_reset(&s->state);
    s->rate = shapes[function].rate;
    s->suffix = shapes[function].suffix;
    s->used = 0;
}

void pqc_sw_sponge_absorb(sponge *s, const void *data, size_t size) {
    for (const uint8_t *next = data; size;) {
        size_t room = s->rate - s->used, count = size < room ? size : room;
        bool in_place = count == s->rate && is_aligned(next);
        if (!in_place) pqc_sw_copy((uint8_t *)s->block + s->used, next, count);
        if (count == room) {
            pqc_keccak_xor(&s->state, in_place ? (const word *)next : s->block, s->rate / LANE);
            pqc_keccak_permute(&s->state);
        }
        s->used = count == room ? 0 : s->used + count;
        next += count;
        size -= count;
    }
}

void pqc_sw_sponge_pad(sponge *s) {
    uint8_t *bytes = (uint8_t *)s->block;
    bytes[s->used++] = s->suffix;
    while (s->used % sizeof(word)) bytes[s->used++] = 0;
    pqc_sw_wipe(bytes + s->used, s->rate - s->used);
    bytes[s->rate - 1] |= 0x80;
    pqc_keccak_xor(&s->state, s->block, s->rate / LANE);
}

void pqc_sw_sponge_squeeze(sponge *s, word *out, size_t size) {
    pqc_keccak_permute(&s->state);
    pqc_keccak_read(&s->state, out, (size + LANE - 1) / LANE);
}

void pqc_sw_sponge_close(sponge *s) {
    pqc_keccak_reset(&s->state);
    pqc_sw_wipe(s->block, s->rate);
}

int pqc_sw_hash(pqc_device *dev, pqc_algorithm function, void *out, size_t out_size,
                const void *head, size_t head_size, const void *body, size_t body_size) {
    (void)dev;
    sponge s;
    pqc_sw_sponge_open(&s, function);
    pqc_sw_sponge_absorb(&s, head, head_size);
    pqc_sw_sponge_absorb(&s, body, body_size);
    pqc_sw_sponge_pad(&s);
    for (size_t done = 0; done < out_size; done += s.rate) {
        size_t count = out_size - done < s.rate ? out_size - done : s.rate;
        pqc_sw_sponge_squeeze(&s, s.block, count);
        pqc_sw_copy((uint8_t *)out + done, s.block, count);
    }
    pqc_sw_sponge_close(&s);
    return PQC_OK;
}
