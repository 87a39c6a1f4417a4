/* The payload of an ECON-D packet to digis. */
#ifndef PLUGINS_HGCAL_RAW_PAYLOAD_KERNEL_H
#define PLUGINS_HGCAL_RAW_PAYLOAD_KERNEL_H

#include "format.h"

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

/* Takes the two halves of a full entry, since a vector holds twice as many of those. */
HR_FUNCTION void store_counts(const hgcal_digis_out *digis, size_t row, uint16_t high, uint16_t low,
                              bool passes_through, bool is_characterised)
{
    const uint16_t tctp = high >> 14, first = high >> 4 & 0x3ff;
    const uint16_t second = (uint16_t)((high & 0xf) << 6 | low >> 10);
    /* The invalid state 2 has a TOT when it is passed through, and otherwise an ADC. */
    const bool has_tot = is_characterised | (tctp >= (uint16_t)(HGCAL_TCTP_TOT - passes_through));
    const uint16_t tot = expand_tot(second), plain_adc = has_tot ? 0 : second;
    digis->adcm1[row] = is_characterised ? 0 : first;
    digis->adc[row] = is_characterised ? first : plain_adc;
    digis->tot[row] = has_tot ? tot : 0;
    digis->toa[row] = low & 0x3ff;
}

HR_FUNCTION void store_digi(const hgcal_digis_out *digis, size_t row, uint32_t entry,
                            const struct erx *erx, uint16_t flags)
{
    digis->tctp[row] = (uint8_t)field_of(entry, ENTRY_TCTP);
    store_counts(digis, row, (uint16_t)(entry >> 16), (uint16_t)entry,
                 flags == HGCAL_DIGI_PASS_THROUGH, flags == HGCAL_DIGI_CHARACTERISATION);
    digis->cm[row] = erx->common_mode;
    digis->flags[row] = flags;
}

/* Pass-through: a full entry for each channel -------------------------------------------------- */

HR_FUNCTION bool decode_full_entries(struct payload *payload, const hgcal_digis_out *digis,
                                     const struct erx *erx)
{
    const uint16_t flags =
        erx->is_characterised ? HGCAL_DIGI_CHARACTERISATION : HGCAL_DIGI_PASS_THROUGH;
    for (uint64_t rest = erx->channels; rest != 0; rest &= rest - 1) {
        const uint32_t entry = (uint32_t)(peek(payload) >> 32);
        if (!advance(payload, 32))
            return false;
        store_digi(digis, erx->first_row + hr_lowest_bit(rest), entry, erx, flags);
    }
    return true;
}

/* Zero suppression: entries of 16, 24 or 32 bits ----------------------------------------------- */

/* How the top of the stream becomes a full entry: shift them, keep some fields, and add the state.
 */
struct entry_form {
    uint32_t fields, state;
    uint16_t shift, flags;
};

enum { TOA_BITS = 0x3ff, SECOND_BITS = TOA_BITS << 10, FIRST_BITS = TOA_BITS << 20 };
enum { ALL_FIELDS = FIRST_BITS | SECOND_BITS | TOA_BITS };

// clang-format off
#define FORM_01 {ALL_FIELDS, 0, 32, HGCAL_DIGI_FULL}
#define FORM_10 {ALL_FIELDS, 2U << 30, 32, HGCAL_DIGI_INVALID}
#define FORM_11 {ALL_FIELDS, 3U << 30, 32, HGCAL_DIGI_FULL}

/* By the first four bits. Of those, a full entry's prefix has only two. */
HR_CONSTANT struct entry_form entry_forms[] = {
    {FIRST_BITS | SECOND_BITS, 0, 30, HGCAL_DIGI_NO_TOA},
    {SECOND_BITS, 0, 40, HGCAL_DIGI_NO_TOA_OR_PREVIOUS_ADC},
    {FIRST_BITS | SECOND_BITS, 1U << 30, 30, HGCAL_DIGI_NO_TOA},
    {SECOND_BITS | TOA_BITS, 0, 40, HGCAL_DIGI_NO_PREVIOUS_ADC},
    FORM_01, FORM_01, FORM_01, FORM_01,
    FORM_10, FORM_10, FORM_10, FORM_10,
    FORM_11, FORM_11, FORM_11, FORM_11,
};
// clang-format on

/* In bytes, from its first. */
HR_FUNCTION uint8_t entry_length(uint8_t first)
{
    const uint8_t if_short = (first & 0xf0) == 0x10 ? 2 : 3;
    return first >= 0x40 ? 4 : if_short;
}

HR_FUNCTION uint32_t full_entry(uint64_t top, const struct entry_form *form)
{
    return ((uint32_t)(top >> form->shift) & form->fields) | form->state;
}

HR_FUNCTION bool decode_suppressed_entries(struct payload *payload, const hgcal_digis_out *digis,
                                           const struct erx *erx)
{
    for (uint64_t rest = erx->channels; rest != 0; rest &= rest - 1) {
        const uint64_t top = peek(payload);
        const struct entry_form *form = &entry_forms[top >> 60];
        if (!advance(payload, 8U * entry_length((uint8_t)(top >> 56))))
            return false;
        store_digi(digis, erx->first_row + hr_lowest_bit(rest), full_entry(top, form), erx,
                   payload->flags_suppression ? form->flags : 0);
    }
    return advance(payload, -payload->at % 32);
}

/* Keeps the two common modes of a sub-packet's header, and returns their sum. */
HR_FUNCTION uint16_t take_common_modes(uint64_t header, uint16_t *common_modes)
{
    const uint16_t first = (uint16_t)field_of(header, ERX_COMMON_MODE_0);
    const uint16_t second = (uint16_t)field_of(header, ERX_COMMON_MODE_1);
    common_modes[0] = first;
    common_modes[1] = second;
    return (uint16_t)(first + second);
}

/* Returns false if the payload ends first. What lies within it is kept. */
HR_FUNCTION bool decode_sub_packet(struct payload *payload, const hgcal_digis_out *digis,
                                   struct erx erx, uint16_t *common_modes)
{
    const uint64_t header = peek(payload);
    const bool is_empty = field_of(header, ERX_IS_EMPTY);
    if (!advance(payload, is_empty ? 32 : 64))
        return false;
    erx.common_mode = take_common_modes(header, common_modes);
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
