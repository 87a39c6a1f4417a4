/* A CPU's ways through the two usual kinds of payload. Both lay out a full entry for each channel,
 * and take those apart with vectors, so they write all of a module's digis. If one returns false,
 * the payload was not of its kind, or is damaged, and what it wrote means nothing. */
#ifndef PLUGINS_HGCAL_RAW_PAYLOAD_CPU_KERNEL_H
#define PLUGINS_HGCAL_RAW_PAYLOAD_CPU_KERNEL_H

#include "payload.kernel.h"

#define ALL_CHANNELS ((UINT64_C(1) << HGCAL_CHANNELS_PER_ERX) - 1)

enum { FULL_SUB_PACKET = 2 + HGCAL_CHANNELS_PER_ERX }; /* in 32-bit words */
enum { DIGI_LANES = 32 };                              /* fewer than any module's channels */
enum {
    MODULE_LANES = HGCAL_MAX_ERX * HGCAL_CHANNELS_PER_ERX / DIGI_LANES * DIGI_LANES + DIGI_LANES
};

/* The last vector overlaps the one before it. */
HR_FUNCTION size_t start_of_vector(size_t done, size_t channels)
{
    return hr_min(done, channels - DIGI_LANES);
}

/* In a loop of their own, since bytes would halve the width of the others' vectors. */
HR_FUNCTION void store_states(const hgcal_digis_out *digis, size_t first, const uint16_t *highs)
{
    HR_VECTOR (lane, DIGI_LANES)
        digis->tctp[first + lane] = (uint8_t)(highs[lane] >> 14);
}

/* Every channel passed through ----------------------------------------------------------------- */

HR_FUNCTION void store_passed(const hgcal_digis_out *digis, size_t first,
                              const uint16_t (*entries)[2])
{
    uint16_t highs[DIGI_LANES];
    HR_INDEPENDENT_ HR_VECTOR (lane, DIGI_LANES)
    {
        highs[lane] = entries[lane][1];
        store_counts(digis, first + lane, entries[lane][1], entries[lane][0], true, false);
        digis->flags[first + lane] = HGCAL_DIGI_PASS_THROUGH;
    }
    store_states(digis, first, highs);
}

HR_FUNCTION bool decode_all_passed(const struct payload *payload, const hgcal_digis_out *digis,
                                   size_t first_row, size_t channels, uint16_t *common_modes)
{
    uint64_t in_order[MAX_PAYLOAD_LENGTH / 2];
    uint16_t entries[MODULE_LANES][2];
    const size_t length = channels / HGCAL_CHANNELS_PER_ERX * FULL_SUB_PACKET;
    if (payload->end != 32 * length)
        return false;
    for (size_t i = 0; i < (length + 1) / 2; i++)
        in_order[i] = payload->words[i] << 32 | payload->words[i] >> 32;

    const char *next = (const char *)in_order;
    for (size_t first = 0; first < channels; first += HGCAL_CHANNELS_PER_ERX, common_modes += 2) {
        uint64_t header;
        __builtin_memcpy(&header, next, sizeof header);
        header = header << 32 | header >> 32;
        if (field_of(header, ERX_IS_EMPTY) || field_of(header, ERX_CHANNELS) != ALL_CHANNELS)
            return false;
        __builtin_memcpy(entries[first], next + sizeof header,
                         HGCAL_CHANNELS_PER_ERX * sizeof *entries);
        next += FULL_SUB_PACKET * sizeof(uint32_t);
        const uint16_t common_mode = take_common_modes(header, common_modes);
        HR_VECTOR (c, HGCAL_CHANNELS_PER_ERX)
            digis->cm[first_row + first + c] = common_mode;
    }
    for (size_t done = 0; done < channels; done += DIGI_LANES) {
        const size_t first = start_of_vector(done, channels);
        store_passed(digis, first_row + first, (const uint16_t(*)[2])entries + first);
    }
    return true;
}

/* Zero suppression ----------------------------------------------------------------------------- */

/* By channel; all 0 for an absent one. A tag is the common mode, and above it the flags plus 1. */
struct spread {
    _Alignas(64) uint16_t highs[MODULE_LANES];
    uint16_t lows[MODULE_LANES], tags[MODULE_LANES];
};

enum { TAG_FLAGS_SHIFT = 11, TAG_OF_FLAG_1 = 1 << TAG_FLAGS_SHIFT };

HR_FUNCTION void clear_spread(struct spread *spread, size_t channels)
{
    const size_t bytes = DIGI_LANES * sizeof(uint16_t);
    for (size_t first = 0; first < channels; first += DIGI_LANES) {
        __builtin_memset(spread->highs + first, 0, bytes);
        __builtin_memset(spread->lows + first, 0, bytes);
        __builtin_memset(spread->tags + first, 0, bytes);
    }
}

/* Every entry starts on a byte, so in a big-endian copy of the payload one load finds it. */
HR_FUNCTION uint64_t peek_bytes(const uint8_t *bytes)
{
    uint64_t value;
    __builtin_memcpy(&value, bytes, sizeof value);
    return __builtin_bswap64(value);
}

/* With room for one sub-packet more, so that single entries need no check. */
enum { SPARE_BYTES = (4 * FULL_SUB_PACKET + 8 + 31) / 32 * 32 };
enum { MOST_BYTES = 4 * (MAX_PAYLOAD_LENGTH + 1) + SPARE_BYTES };

struct stream {
    _Alignas(64) uint8_t bytes[MOST_BYTES];
    /* Of an entry, if it started here. Made ahead, since each entry waits for that of the last. */
    uint8_t lengths[MOST_BYTES];
};

HR_FUNCTION void open_stream(struct stream *stream, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = __builtin_bswap64(words[i]);
        __builtin_memcpy(stream->bytes + 8 * i, &word, sizeof word);
    }
    for (size_t i = 0; i < SPARE_BYTES; i += 32)
        __builtin_memset(stream->bytes + 8 * count + i, 0, 32);
    for (size_t first = 0; first < 8 * count; first += 32)
        HR_VECTOR (i, 32)
            stream->lengths[first + i] = entry_length(stream->bytes[first + i]);
    for (size_t i = 0; i < SPARE_BYTES; i += 32)
        __builtin_memset(stream->lengths + 8 * count + i, entry_length(0), 32);
}

/* Returns where the sub-packet ends, before its padding. */
HR_FUNCTION size_t spread_sub_packet(const struct stream *stream, size_t at, struct spread *spread,
                                     size_t first, uint16_t *common_modes)
{
    const uint8_t *bytes = stream->bytes;
    const uint64_t header = peek_bytes(bytes + at);
    const uint16_t tag = take_common_modes(header, common_modes) + TAG_OF_FLAG_1;
    if (field_of(header, ERX_IS_EMPTY))
        return at + sizeof header / 2;
    at += sizeof header;
    for (uint64_t rest = field_of(header, ERX_CHANNELS); rest != 0; rest &= rest - 1) {
        const size_t c = first + hr_lowest_bit(rest);
        const struct entry_form *form = &entry_forms[(size_t)bytes[at] >> 4];
        const uint32_t entry = full_entry(peek_bytes(bytes + at), form);
        at += stream->lengths[at];
        spread->lows[c] = (uint16_t)entry;
        spread->highs[c] = (uint16_t)(entry >> 16);
        spread->tags[c] = (uint16_t)(tag + form->flags * TAG_OF_FLAG_1);
    }
    return at;
}

HR_FUNCTION void store_spread(const hgcal_digis_out *digis, size_t first_row,
                              const struct spread *spread, size_t first, bool flags_suppression)
{
    /* An absent digi's flags are -1, so only those of the others are cut down to 0. */
    const int16_t highest_flags = flags_suppression ? INT16_MAX : 0;
    HR_INDEPENDENT_ HR_VECTOR (lane, DIGI_LANES)
    {
        const size_t c = first + lane;
        const int16_t flags = (int16_t)((spread->tags[c] >> TAG_FLAGS_SHIFT) - 1);
        store_counts(digis, first_row + c, spread->highs[c], spread->lows[c], false, false);
        digis->cm[first_row + c] = spread->tags[c] % TAG_OF_FLAG_1;
        digis->flags[first_row + c] = (uint16_t)(flags < highest_flags ? flags : highest_flags);
    }
    store_states(digis, first_row + first, spread->highs + first);
}

/* So that their lines arrive while the entries are being found. */
HR_FUNCTION void prefetch_digis(const hgcal_digis_out *digis, size_t row)
{
    __builtin_prefetch(digis->tctp + row, true);
    __builtin_prefetch(digis->adcm1 + row, true);
    __builtin_prefetch(digis->adc + row, true);
    __builtin_prefetch(digis->tot + row, true);
    __builtin_prefetch(digis->toa + row, true);
    __builtin_prefetch(digis->cm + row, true);
    __builtin_prefetch(digis->flags + row, true);
}

HR_FUNCTION bool decode_all_suppressed(const struct payload *payload, const hgcal_digis_out *digis,
                                       size_t first_row, size_t channels, uint16_t *common_modes)
{
    struct stream stream;
    struct spread spread;
    const size_t end = payload->end / 8;
    open_stream(&stream, payload->words, (end + 7) / 8);
    clear_spread(&spread, channels);

    size_t at = 0;
    for (size_t first = 0; first < channels; first += HGCAL_CHANNELS_PER_ERX, common_modes += 2) {
        prefetch_digis(digis, first_row + first + DIGI_LANES);
        at = spread_sub_packet(&stream, at, &spread, first, common_modes);
        at += -at % sizeof(uint32_t);
        if (at > end)
            return false;
    }
    for (size_t done = 0; done < channels; done += DIGI_LANES)
        store_spread(digis, first_row, &spread, start_of_vector(done, channels),
                     payload->flags_suppression);
    return at == end;
}

#endif
