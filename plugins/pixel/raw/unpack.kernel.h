#include "../raw_format.h"

/* CMSSW's codes. From 25 to 31 they stand in the word, in place of the chip. */
enum {
    ERROR_FIRST_IN_WORD = 25,
    ERROR_GAP = 26,
    ERROR_FIFO_NEARLY_FULL = 28,
    ERROR_TIME_OUT = 29,
    ERROR_TRAILER = 30,
    ERROR_NO_SUCH_LINK = 35,
    ERROR_NO_SUCH_CHIP = 36,
    ERROR_NO_SUCH_PIXEL = 37,
    ERROR_OVERFLOW = 40,
};

typedef uint32_t __attribute__((may_alias)) payload_word;

/* A "part" is the fragment of one listed FED in one event; parts are in the order of the digis. */
struct unpack {
    bool include_errors, use_quality;
    pixel_cabling cabling;
    pixel_fed_list listed;
    struct {
        pixel_feds feds;
        pixel_fed_words words;
    } in;
    struct {
        pixel_digis_out digis;
        pixel_digi_errors_out errors;
    } out;
    hr_problem wrong_length, repeated_fed, crc_error, unreadable_fragment, bad_framing, error_word;

    uint32_t parts;
    uint32_t *word_sums;    /* by row of in.feds: its length, then the sum of those before */
    uint32_t *fragment_of;  /* by event and FED: 1 + its row of in.feds, or 0 */
    uint32_t *payload;      /* by part: its first 32-bit word */
    uint32_t *digi_starts;  /* by part: counts, then first rows */
    uint32_t *error_starts; /* the same */
};

HR_KERNEL(unpack_copy_lengths, struct unpack, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.feds.rows.count))
        m->word_sums[i] = m->in.feds.n_words[i];
}

HR_FUNCTION uint32_t words_in_event(const struct unpack *m, uint32_t event)
{
    return hr_rows_in(m->in.words.rows, event);
}

HR_FUNCTION uint32_t words_before(const struct unpack *m, uint32_t event, size_t row)
{
    return m->word_sums[row] - m->word_sums[m->in.feds.rows.offsets[event]];
}

/* Of two fragments with one id, the later counts, as in CMSSW. */
HR_KERNEL(unpack_find_fragments, struct unpack, m)
{
    HR_EACH (e, hr_block_share(m->in.feds.rows.events)) {
        const uint32_t event = (uint32_t)e;
        const uint32_t total = words_before(m, event, m->in.feds.rows.offsets[event + 1]);
        hr_report(m->wrong_length, event, total != words_in_event(m, event));
    }
    HR_EACH_EVENT (span, m->in.feds.rows) {
        const uint32_t available = words_in_event(m, span.event);
        HR_EACH (i, span) {
            const uint32_t fed = (uint32_t)m->in.feds.fed_id[i] - PIXEL_FIRST_FED;
            const uint64_t end = (uint64_t)words_before(m, span.event, i) + m->in.feds.n_words[i];
            uint32_t *fragment = &m->fragment_of[(size_t)span.event * PIXEL_FEDS];
            if (end > available)
                hr_report(m->wrong_length, span.event, 1);
            else if (fed < PIXEL_FEDS && m->in.feds.n_words[i] > 0)
                hr_report(m->repeated_fed, span.event,
                          hr_atomic_max(&fragment[fed], (uint32_t)i + 1) > 0);
        }
    }
}

HR_FUNCTION bool has_marker(uint64_t word, uint32_t marker)
{
    return word >> MARKER_SHIFT == marker;
}

/* The 64-bit words between a fragment's headers and trailers; none if it must be skipped. */
HR_FUNCTION hr_span find_payload(const struct unpack *m, uint32_t event, uint32_t fed_id,
                                 hr_span fragment)
{
    const uint64_t *words = m->in.words.word;
    uint32_t header = fragment.begin, trailer = fragment.end - 1;
    if (words[trailer] & TRAILER_CRC_ERROR) {
        hr_report(m->crc_error, event, 1);
        return hr_range(0, 0);
    }
    const bool is_well_framed =
        has_marker(words[header], HEADER_MARKER) && has_marker(words[trailer], TRAILER_MARKER) &&
        (words[header] >> HEADER_FED_SHIFT & 0xfff) == fed_id &&
        (words[trailer] >> TRAILER_LENGTH_SHIFT & 0xffffff) == fragment.end - fragment.begin;

    while (header < trailer && has_marker(words[header], HEADER_MARKER) &&
           words[header] & MORE_FOLLOW)
        header++;
    while (header < trailer && has_marker(words[trailer], TRAILER_MARKER) &&
           words[trailer] & MORE_FOLLOW)
        trailer--;
    if (header == trailer) {
        hr_report(m->unreadable_fragment, event, 1);
        return hr_range(0, 0);
    }
    hr_report(m->bad_framing, event, !is_well_framed);
    return hr_range(header + 1, trailer);
}

HR_KERNEL(unpack_frame, struct unpack, m)
{
    HR_EACH (part, hr_block_share(m->parts)) {
        const uint32_t event = (uint32_t)part / m->listed.rows.count;
        const uint32_t fed_id = m->listed.fed_id[(uint32_t)part % m->listed.rows.count];
        const uint32_t row = m->fragment_of[(size_t)event * PIXEL_FEDS + fed_id - PIXEL_FIRST_FED];
        hr_span payload = hr_range(0, 0);
        if (row > 0) {
            const uint32_t begin =
                m->in.words.rows.offsets[event] + words_before(m, event, row - 1);
            const hr_span fragment = hr_range(begin, begin + m->in.feds.n_words[row - 1]);
            payload = find_payload(m, event, fed_id, fragment);
        }
        m->payload[part] = 2 * payload.begin;
        m->digi_starts[part] = 2 * (payload.end - payload.begin);
    }
}

/* One part's words, and its FED's share of the cabling. */
struct fed_words {
    uint32_t event, fed_id, count;
    const payload_word *words;
    const uint32_t (*slots)[2];
    uint32_t first_slot, ignored_chips;
};

HR_FUNCTION struct fed_words words_of_part(const struct unpack *m, uint32_t part)
{
    const uint32_t fed_id = m->listed.fed_id[part % m->listed.rows.count];
    const struct fed_words fed = {
        .event = part / m->listed.rows.count,
        .fed_id = fed_id,
        .count = m->digi_starts[part + 1] - m->digi_starts[part],
        .words = (const payload_word *)m->in.words.word + m->payload[part],
        .slots = m->cabling.slot,
        .first_slot = (fed_id - PIXEL_FIRST_FED) * PIXEL_FED_SLOTS,
        .ignored_chips = (uint32_t)CHIP_SKIPPED | (m->use_quality ? CHIP_BAD : 0),
    };
    return fed;
}

/* Any word gives a slot of its FED, but only that of a word that has_slot is its own. */
HR_FUNCTION uint32_t slot_of_word(const struct fed_words *fed, uint32_t word)
{
    const uint32_t link = (word >> LINK_SHIFT) - 1, chip = (word >> CHIP_SHIFT & 31) - 1;
    return fed->first_slot + hr_min(link * PIXEL_LINK_CHIPS + chip, PIXEL_FED_SLOTS - 1);
}

HR_FUNCTION bool has_slot(uint32_t word)
{
    return ((word >> LINK_SHIFT) - 1 < PIXEL_LINKS) &
           ((word >> CHIP_SHIFT & 31) - 1 < PIXEL_LINK_CHIPS);
}

struct decoded {
    uint32_t is_pixel, is_error; /* as wide as the rest, which keeps the loop's vectors simple */
    struct pixel_place place;
};

HR_FUNCTION struct decoded decode(const struct fed_words *fed, uint32_t word, uint32_t chip)
{
    const struct pixel_place in_chip = decode_address(word, chip & CHIP_IN_LAYER1);
    const bool is_read = (chip & fed->ignored_chips) == 0;
    const bool exists = (in_chip.row < PIXEL_CHIP_ROWS) & (in_chip.col < PIXEL_CHIP_COLUMNS);
    const struct decoded decoded = {
        .is_pixel = (uint32_t)(has_slot(word) & is_read & exists),
        .is_error = (uint32_t)(has_slot(word) ? is_read & !exists : word != 0),
        .place = place_in_module(chip, in_chip),
    };
    return decoded;
}

/* Unpacks a tile of a part's words into the rows from `first` on. Returns the number of errors. */
HR_FUNCTION uint32_t unpack_tile(const pixel_digis_out *digis, size_t first,
                                 const struct fed_words *fed, hr_span tile)
{
    uint32_t slots[HR_TILE], found[HR_TILE][2], errors = 0;
    HR_EACH_LANE (i, k, tile)
        slots[k] = slot_of_word(fed, fed->words[i]);
    HR_EACH_LOOK_UP (k, tile)
        __builtin_memcpy(found[k], fed->slots[slots[k]], sizeof found[k]);
    HR_EACH_LANE (i, k, tile) {
        const uint32_t chip = found[k][PIXEL_SLOT_CHIP];
        const struct decoded pixel = decode(fed, fed->words[i], chip);
        const uint32_t keep = 0 - pixel.is_pixel;
        const uint32_t row = pixel.place.row & keep, col = pixel.place.col & keep;
        const uint32_t adc = fed->words[i] & 0xff & keep;
        digis->module_id[first + i] = (uint16_t)((chip & keep) | (PIXEL_INVALID & ~keep));
        digis->row[first + i] = (uint16_t)row;
        digis->col[first + i] = (uint16_t)col;
        digis->adc[first + i] = (uint16_t)adc;
        digis->raw_id[first + i] = found[k][PIXEL_SLOT_RAW_ID] & keep;
        digis->packed[first + i] = row | col << 11 | adc << 22;
        digis->cluster_id[first + i] = PIXEL_NO_CLUSTER;
        errors += pixel.is_error;
    }
    return errors;
}

HR_KERNEL(unpack_digis, struct unpack, m)
{
    HR_EACH_GROUP (part, m->parts) {
        const struct fed_words fed = words_of_part(m, part);
        const hr_span words = hr_range(0, fed.count);
        uint32_t errors = 0;
        HR_EACH_TILE (tile, words)
            errors += unpack_tile(&m->out.digis, m->digi_starts[part], &fed, tile);
        hr_report(m->error_word, fed.event, errors);
        if (errors > 0 && m->include_errors)
            hr_atomic_add(&m->error_starts[part], errors);
    }
}

HR_FUNCTION uint32_t error_type(uint32_t word)
{
    const uint32_t link = word >> LINK_SHIFT, chip = word >> CHIP_SHIFT & 31;
    if (chip == ERROR_TRAILER && (word >> 8 & 15) == 1)
        return ERROR_OVERFLOW;
    if (chip >= ERROR_FIRST_IN_WORD)
        return chip;
    if (link < 1 || link > PIXEL_LINKS)
        return ERROR_NO_SUCH_LINK;
    return chip < 1 || chip > PIXEL_LINK_CHIPS ? ERROR_NO_SUCH_CHIP : ERROR_NO_SUCH_PIXEL;
}

/* A time-out word names its channel by a block of them and a bit in that block. */
HR_FUNCTION uint32_t timed_out_link(uint32_t word)
{
    const uint32_t block = word >> 8 & 7, last_channel = 36;
    uint32_t channel = 9 * (block / 2) + 4 * (block % 2);
    for (uint32_t bit = 0; bit < 5; bit++)
        channel += (bit + 1) * (word >> bit & 1);
    return channel <= last_channel ? channel : 0;
}

HR_FUNCTION uint32_t error_raw_id(const struct fed_words *fed, uint32_t word, uint32_t type)
{
    const uint32_t link = type == ERROR_TIME_OUT ? timed_out_link(word) : word >> LINK_SHIFT;
    if (link < 1 || link > PIXEL_LINKS || (type >= ERROR_GAP && type <= ERROR_FIFO_NEARLY_FULL))
        return PIXEL_NO_RAW_ID;
    const uint32_t chip = type == ERROR_NO_SUCH_PIXEL ? word >> CHIP_SHIFT & 31 : 1;
    const uint32_t slot = fed->first_slot + (link - 1) * PIXEL_LINK_CHIPS + chip - 1;
    return fed->slots[slot][PIXEL_SLOT_RAW_ID];
}

HR_KERNEL(unpack_errors, struct unpack, m)
{
    HR_EACH_GROUP (part, m->parts) {
        const struct fed_words fed = words_of_part(m, part);
        uint32_t next_row = m->error_starts[part];
        for (uint32_t first = 0; next_row < m->error_starts[part + 1]; first += HR_BLOCK_THREADS) {
            const uint32_t i = first + hr_thread(), word = i < fed.count ? fed.words[i] : 0;
            const uint32_t chip = fed.slots[slot_of_word(&fed, word)][PIXEL_SLOT_CHIP];
            const uint32_t is_error = decode(&fed, word, chip).is_error;
            const uint32_t row = hr_block_scan(is_error, &next_row);
            if (!is_error)
                continue;
            m->out.errors.raw_id[row] = error_raw_id(&fed, word, error_type(word));
            m->out.errors.word[row] = word;
            m->out.errors.error_type[row] = (uint8_t)error_type(word);
            m->out.errors.fed_id[row] = (uint16_t)fed.fed_id;
        }
    }
}
