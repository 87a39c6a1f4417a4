#include "packet.h"

#include "../raw/crc.kernel.h"

enum { ERX_ALL_IS_WELL = 7, PREFIX_ADC_AND_TOA = 1 };

struct bit_stream {
    uint64_t *words;
    uint32_t bits;
};

/* Appends the top `count` bits of a word, whose others are 0. */
static void append(struct bit_stream *stream, uint64_t top, uint32_t count)
{
    uint64_t *word = stream->words + stream->bits / 64;
    const uint32_t used = stream->bits % 64;
    word[0] |= top >> used;
    if (used > 0 && used + count > 64)
        word[1] |= top << (64 - used);
    stream->bits += count;
}

static bool is_sent(const struct packing *packing, size_t c)
{
    const hgcal_calibration *k = packing->constants;
    const hgcal_digis_out *digis = packing->digis;
    return packing->threshold == 0 || digis->tctp[c] == HGCAL_TCTP_TOT ||
           (float)digis->adc[c] > k->adc_pedestal[c] + packing->threshold * k->noise[c];
}

static void append_entry(const struct packing *packing, struct bit_stream *stream, size_t c)
{
    const hgcal_digis_out *digis = packing->digis;
    const bool has_tot = digis->tctp[c] == HGCAL_TCTP_TOT;
    const uint32_t second = has_tot ? compress_tot(digis->tot[c]) : digis->adc[c];
    const uint64_t fields = as_field(digis->adcm1[c], ENTRY_FIRST) |
                            as_field(second, ENTRY_SECOND) | as_field(digis->toa[c], ENTRY_TOA);
    if (packing->threshold == 0 || has_tot)
        append(stream, (as_field(digis->tctp[c], ENTRY_TCTP) | fields) << 32, 32);
    else if (digis->toa[c] > 0)
        append(stream, (as_field(PREFIX_ADC_AND_TOA, ENTRY_TCTP) | fields) << 32, 32);
    else
        append(stream, fields << 30, 24);
}

static void append_sub_packet(const struct packing *packing, struct bit_stream *stream,
                              size_t first)
{
    uint64_t channels = 0;
    for (size_t i = 0; i < HGCAL_CHANNELS_PER_ERX; i++)
        channels |= (uint64_t)is_sent(packing, first + i) << i;
    const uint32_t common_mode = packing->digis->cm[first];
    const uint64_t header = as_field(ERX_ALL_IS_WELL, ERX_STATUS) |
                            as_field(channels == 0, ERX_IS_EMPTY) |
                            as_field(common_mode / 2, ERX_COMMON_MODE_0) |
                            as_field(common_mode - common_mode / 2, ERX_COMMON_MODE_1);
    append(stream, header | channels, channels ? 64 : 32);
    for (size_t i = 0; i < HGCAL_CHANNELS_PER_ERX; i++)
        if (channels >> i & 1)
            append_entry(packing, stream, first + i);
    stream->bits += -stream->bits % 32;
}

uint32_t packet_fill(const struct packing *packing, hr_span channels, uint64_t header,
                     uint64_t *words)
{
    struct bit_stream payload = {.words = words + 1};
    for (size_t first = channels.begin; first < channels.end; first += HGCAL_CHANNELS_PER_ERX)
        append_sub_packet(packing, &payload, first);
    const uint32_t length = payload.bits / 32 + 1;
    append(&payload, (uint64_t)crc_remainder(packing->crc, payload.words, length) << 32, 32);
    words[0] = header | as_field(length, ECOND_LENGTH) | as_field(1, ECOND_EXPECTED) |
               as_field(1, ECOND_COUNTERS_MATCH) |
               as_field(packing->threshold == 0, ECOND_PASSES_THROUGH);
    return packet_words(length);
}
