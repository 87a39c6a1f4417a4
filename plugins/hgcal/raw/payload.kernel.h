/* The payload of an ECON-D packet to digis. */
#ifndef PLUGINS_HGCAL_RAW_PAYLOAD_KERNEL_H
#define PLUGINS_HGCAL_RAW_PAYLOAD_KERNEL_H

#include "format.h"

#define ALL_CHANNELS ((UINT64_C(1) << HGCAL_CHANNELS_PER_ERX) - 1)

/* A stream of bits, the highest first. Since a trailer follows, two words past it can be read. */
struct payload {
    const uint64_t *words;
    uint32_t at, end; /* bits; the CRC is past the end */
    bool passes_through, flags_suppression;
};

/* The half chip in hand. */
struct erx {
    size_t first_row;
    uint64_t channels; /* a bit for each that has an entry */
    uint16_t common_mode;
    bool is_characterised;
};

/* The next 64 bits. */
HR_FUNCTION uint64_t peek(const struct payload *payload)
{
    const uint64_t *word = payload->words + payload->at / 64;
    const uint32_t used = payload->at % 64;
    return word[0] << used | word[1] >> 1 >> (63 - used);
}

HR_FUNCTION bool advance(struct payload *payload, uint32_t bits)
{
    payload->at += bits;
    return payload->at <= payload->end;
}

HR_FUNCTION void store_digi(const hgcal_digis_out *digis, size_t row, uint32_t entry,
                            const struct erx *erx, bool is_characterised, uint16_t flags)
{
    const uint16_t tctp = (uint16_t)field_of(entry, ENTRY_TCTP);
    const uint16_t first = (uint16_t)field_of(entry, ENTRY_FIRST);
    const uint16_t second = (uint16_t)field_of(entry, ENTRY_SECOND);
    /* The invalid state 2 has a TOT when it is passed through, and otherwise an ADC. */
    const uint16_t least_tot_state = flags == HGCAL_DIGI_PASS_THROUGH ? 2 : HGCAL_TCTP_TOT;
    const bool has_tot = is_characterised | (tctp >= least_tot_state);
    const uint16_t tot = (uint16_t)expand_tot(second), plain_adc = has_tot ? 0 : second;
    digis->tctp[row] = (uint8_t)tctp;
    digis->adcm1[row] = is_characterised ? 0 : first;
    digis->adc[row] = is_characterised ? first : plain_adc;
    digis->tot[row] = has_tot ? tot : 0;
    digis->toa[row] = (uint16_t)field_of(entry, ENTRY_TOA);
    digis->cm[row] = erx->common_mode;
    digis->flags[row] = flags;
}

HR_FUNCTION size_t row_of_lowest(const struct erx *erx, uint64_t channels)
{
    return erx->first_row + (size_t)__builtin_popcountll(~channels & (channels - 1));
}

/* Pass-through: a full entry for each channel -------------------------------------------------- */

#if HR_ON_CPU
/* The halves of each word are swapped in memory, so an entry lies before or after its place. */
HR_FUNCTION void store_lane(const hgcal_digis_out *digis, const struct erx *erx, const char *place,
                            uint32_t parity, size_t channel)
{
    uint32_t before, after;
    __builtin_memcpy(&before, place + 4 * channel - 4, sizeof before);
    __builtin_memcpy(&after, place + 4 * channel + 4, sizeof after);
    const uint32_t entry = ((uint32_t)channel ^ parity) & 1 ? before : after;
    store_digi(digis, erx->first_row + channel, entry, erx, false, HGCAL_DIGI_PASS_THROUGH);
}

/* The usual case, as two runs of whole vectors that overlap. */
HR_FUNCTION void store_all_channels(const struct payload *payload, const hgcal_digis_out *digis,
                                    const struct erx *erx)
{
    const char *place = (const char *)payload->words + payload->at / 8;
    const uint32_t parity = payload->at / 32;
    HR_INDEPENDENT_ HR_VECTOR (lane, 32) store_lane(digis, erx, place, parity, lane);
    HR_INDEPENDENT_ HR_VECTOR (lane, 16)
        store_lane(digis, erx, place, parity, (size_t)lane + HGCAL_CHANNELS_PER_ERX - 16);
}
#endif

HR_FUNCTION bool decode_full_entries(struct payload *payload, const hgcal_digis_out *digis,
                                     const struct erx *erx)
{
#if HR_ON_CPU
    const uint32_t all_bits = 32 * HGCAL_CHANNELS_PER_ERX;
    if (erx->channels == ALL_CHANNELS && !erx->is_characterised &&
        payload->at + all_bits <= payload->end) {
        store_all_channels(payload, digis, erx);
        return advance(payload, all_bits);
    }
#endif
    const uint16_t flags =
        erx->is_characterised ? HGCAL_DIGI_CHARACTERISATION : HGCAL_DIGI_PASS_THROUGH;
    for (uint64_t rest = erx->channels; rest != 0; rest &= rest - 1) {
        const uint32_t entry = (uint32_t)(peek(payload) >> 32);
        if (!advance(payload, 32))
            return false;
        store_digi(digis, row_of_lowest(erx, rest), entry, erx, erx->is_characterised, flags);
    }
    return true;
}

/* Zero suppression: entries of 16, 24 or 32 bits ----------------------------------------------- */

/* How the top of the stream becomes a full entry: shift, keep some fields, and set the state. */
struct entry_form {
    uint8_t bits, shift, tctp, flags;
    uint32_t fields;
};

enum { TOA_BITS = 0x3ff, SECOND_BITS = TOA_BITS << 10, FIRST_BITS = TOA_BITS << 20 };

/* By prefix: 0000 to 0011, and then 01, 10 and 11. */
HR_CONSTANT struct entry_form entry_forms[] = {
    {24, 30, 0, HGCAL_DIGI_NO_TOA, FIRST_BITS | SECOND_BITS},
    {16, 40, 0, HGCAL_DIGI_NO_TOA_OR_PREVIOUS_ADC, SECOND_BITS},
    {24, 30, 1, HGCAL_DIGI_NO_TOA, FIRST_BITS | SECOND_BITS},
    {24, 40, 0, HGCAL_DIGI_NO_PREVIOUS_ADC, SECOND_BITS | TOA_BITS},
    {32, 32, 0, HGCAL_DIGI_FULL, FIRST_BITS | SECOND_BITS | TOA_BITS},
    {32, 32, 2, HGCAL_DIGI_INVALID, FIRST_BITS | SECOND_BITS | TOA_BITS},
    {32, 32, 3, HGCAL_DIGI_FULL, FIRST_BITS | SECOND_BITS | TOA_BITS},
};

HR_FUNCTION bool decode_suppressed_entries(struct payload *payload, const hgcal_digis_out *digis,
                                           const struct erx *erx)
{
    for (uint64_t rest = erx->channels; rest != 0; rest &= rest - 1) {
        const uint64_t top = peek(payload);
        const uint32_t prefix = (uint32_t)(top >> 60);
        const struct entry_form form = entry_forms[hr_min(prefix, 3 + prefix / 4)];
        if (!advance(payload, form.bits))
            return false;
        const uint64_t entry = (top >> form.shift & form.fields) | as_field(form.tctp, ENTRY_TCTP);
        store_digi(digis, row_of_lowest(erx, rest), (uint32_t)entry, erx, false,
                   payload->flags_suppression ? form.flags : 0);
    }
    return advance(payload, -payload->at % 32);
}

/* Returns false if the payload ends first. What lies within it is kept. */
HR_FUNCTION bool decode_sub_packet(struct payload *payload, const hgcal_digis_out *digis,
                                   struct erx erx, uint16_t *common_modes)
{
    const uint64_t header = peek(payload);
    const bool is_empty = field_of(header, ERX_IS_EMPTY);
    if (!advance(payload, is_empty ? 32 : 64))
        return false;
    const uint16_t first_mode = (uint16_t)field_of(header, ERX_COMMON_MODE_0);
    const uint16_t second_mode = (uint16_t)field_of(header, ERX_COMMON_MODE_1);
    common_modes[0] = first_mode;
    common_modes[1] = second_mode;
    erx.common_mode = (uint16_t)(first_mode + second_mode);
    erx.channels = is_empty ? 0 : field_of(header, ERX_CHANNELS);
    if (payload->passes_through)
        return decode_full_entries(payload, digis, &erx);
    return decode_suppressed_entries(payload, digis, &erx);
}

HR_FUNCTION void clear_digi(const hgcal_digis_out *digis, size_t row)
{
    digis->tctp[row] = 0;
    digis->adcm1[row] = digis->adc[row] = digis->tot[row] = digis->toa[row] = digis->cm[row] = 0;
    digis->flags[row] = HGCAL_DIGI_ABSENT;
}

#endif
