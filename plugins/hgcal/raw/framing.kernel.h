/* Finds each FED's fragment, and the packets in it. */
#include "unpack.h"

/* Returns the number of FEDs if there is none. */
HR_FUNCTION uint32_t find_fed(const hgcal_feds *feds, uint32_t id)
{
    uint32_t low = 0, high = feds->rows.count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (feds->fed_id[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < feds->rows.count && feds->fed_id[low] == id ? low : feds->rows.count;
}

HR_FUNCTION void assign_fragment(const struct unpack *m, uint32_t event, uint32_t row)
{
    const uint32_t feds = m->feds.rows.count, fed = find_fed(&m->feds, m->in.fragments.fed_id[row]);
    if (fed == feds)
        hr_report(m->unknown_fed, event, 1);
    else if (hr_atomic_max(&m->input_rows[(size_t)event * feds + fed], row + 1) > 0)
        hr_report(m->repeated_fed, event, 1);
}

HR_KERNEL(unpack_find_fragments, struct unpack, m)
{
    const uint32_t *rows = m->in.fragments.rows.offsets, *words = m->in.words.rows.offsets;
    HR_EACH_GROUP (event, m->in.fragments.rows.events) {
        const uint32_t end = words[event + 1];
        uint32_t next_word = words[event];
        for (uint32_t first = rows[event]; first < rows[event + 1]; first += HR_BLOCK_THREADS) {
            const uint32_t row = first + hr_thread();
            const uint32_t length = row < rows[event + 1] ? m->in.fragments.n_words[row] : 0;
            const uint32_t begin = hr_block_scan(length, &next_word);
            if (length == 0)
                continue;
            m->first_words[row] = begin;
            if ((uint64_t)begin + length <= end)
                assign_fragment(m, event, row);
            else
                hr_atomic_max(&m->wrong_length.counts[event], 1);
        }
        if (hr_thread() == 0 && next_word != end)
            hr_atomic_max(&m->wrong_length.counts[event], 1);
    }
}

/* Words count from the start of the fragment, and ECON-Ds in the order of read-out. */
struct walk {
    const uint64_t *words;
    uint32_t at, trailer;
    uint32_t fed, econd, block, slot;
    struct packet *packets; /* of the event */
    struct fragment found;
};

/* Like each step of the walk, it returns whether to go on. */
HR_FUNCTION bool stop_walk(struct walk *walk, uint32_t flags)
{
    walk->found.flags = flags;
    return false;
}

/* For a stop that CMSSW reports without regard to the last slot. */
HR_FUNCTION bool abandon_walk(struct walk *walk, uint32_t flags, uint32_t exception)
{
    walk->found.last_slot_econd = NO_ECOND;
    walk->found.exception = exception;
    return stop_walk(walk, flags);
}

HR_FUNCTION enum packet_state examine_header(const struct unpack *m, const struct walk *walk,
                                             uint32_t econd)
{
    if (walk->at >= walk->trailer)
        return PACKET_MISSING;
    const uint64_t header = walk->words[walk->at];
    const uint32_t length = (uint32_t)field_of(header, ECOND_LENGTH);
    if (field_of(header, ECOND_MARKER) != m->econds.marker[econd])
        return PACKET_WRONG_MARKER;
    if (walk->at + packet_words(length) > walk->trailer)
        return PACKET_CUT_OFF;
    return length > MAX_PAYLOAD_LENGTH ? PACKET_TOO_LONG : PACKET_GOOD;
}

HR_FUNCTION bool sends_packet(const struct unpack *m, uint32_t fed, uint32_t status)
{
    if (status == SLOT_WRONG_BX)
        return m->feds.passes_mismatches[fed];
    return status == SLOT_NORMAL || status == SLOT_CRC_ERROR || status == SLOT_WRONG_EVENT;
}

/* A slot that is in use belongs to the FED's next module, whatever its number, as in CMSSW. */
HR_FUNCTION bool walk_slot(const struct unpack *m, struct walk *walk, uint32_t block_word,
                           uint32_t status)
{
    const uint32_t fed = walk->fed, econd = walk->econd++;
    if (econd == m->feds.first_econd[fed] + m->feds.econds[fed])
        return abandon_walk(walk, HGCAL_FED_TOO_MANY_MODULES, 0);
    const enum packet_state state =
        sends_packet(m, fed, status) ? examine_header(m, walk, econd) : PACKET_NOT_SENT;
    const bool is_misplaced =
        walk->block != m->econds.block[econd] || walk->slot != m->econds.slot[econd];
    const struct packet packet = {walk->at,        block_word, (uint8_t)state,
                                  (uint8_t)status, false,      is_misplaced};
    walk->packets[econd] = packet;
    walk->found.last_slot_econd = econd;

    if (state == PACKET_GOOD)
        walk->at += packet_words((uint32_t)field_of(walk->words[walk->at], ECOND_LENGTH));
    else if (state == PACKET_WRONG_MARKER)
        return stop_walk(walk, HGCAL_FED_ECOND_MARKER);
    else if (state != PACKET_NOT_SENT)
        return stop_walk(walk, HGCAL_FED_TOO_LONG);
    return true;
}

HR_FUNCTION bool walk_block(const struct unpack *m, struct walk *walk)
{
    const uint32_t block_word = walk->at++;
    const uint64_t header = walk->words[block_word];
    if (field_of(header, BLOCK_MARKER) != m->feds.block_marker[walk->fed]) {
        const bool is_padding = header == 0 && walk->at == walk->trailer;
        walk->found.exception_word = block_word;
        return abandon_walk(walk, HGCAL_FED_BLOCK_MARKER,
                            is_padding ? HGCAL_EXCEPTION_EARLY_END : HGCAL_EXCEPTION_BLOCK_MARKER);
    }
    uint32_t status = SLOT_UNUSED;
    for (walk->slot = 0; walk->slot < BLOCK_SLOTS; walk->slot++) {
        status = header >> SLOT_STATUS_BITS * walk->slot & SLOT_UNUSED;
        if (status != SLOT_UNUSED && !walk_slot(m, walk, block_word, status))
            return false;
    }
    if (status == SLOT_UNUSED)
        walk->found.last_slot_econd = NO_ECOND;
    return true;
}

HR_FUNCTION bool walk_fragment(const struct unpack *m, struct walk *walk)
{
    if (walk->found.words < SLINK_LEAST_WORDS ||
        field_of(walk->words[1], SLINK_MARKER) != m->feds.slink_marker[walk->fed])
        return abandon_walk(walk, HGCAL_FED_SLINK_MARKER, HGCAL_EXCEPTION_SLINK_MARKER);
    for (; walk->block < m->feds.blocks[walk->fed] && walk->at < walk->trailer; walk->block++)
        if (!walk_block(m, walk))
            return false;
    if (walk->at + walk->at % 2 == walk->trailer)
        return stop_walk(walk, HGCAL_FED_NORMAL);
    walk->found.exception = HGCAL_EXCEPTION_MISPLACED_TRAILER;
    return stop_walk(walk, HGCAL_FED_MISPLACED_TRAILER);
}

HR_KERNEL(unpack_find_packets, struct unpack, m)
{
    HR_EACH (i, hr_block_share(m->out.feds.rows.count)) {
        const uint32_t event = (uint32_t)i / m->feds.rows.count;
        const uint32_t fed = (uint32_t)i % m->feds.rows.count, row = m->input_rows[i];
        const uint32_t first_word = row > 0 ? m->first_words[row - 1] : 0;
        const uint32_t words = row > 0 ? m->in.fragments.n_words[row - 1] : 0;
        struct walk walk = {
            .words = m->in.words.word + first_word,
            .at = SLINK_HEADER_WORDS,
            .trailer = words - SLINK_TRAILER_WORDS,
            .fed = fed,
            .econd = m->feds.first_econd[fed],
            .block = 0,
            .slot = 0,
            .packets = m->packets + (size_t)event * m->econds.rows.count,
            .found = {first_word, words, 0, 0, 0, NO_ECOND, NO_ECOND},
        };
        if (words > 0)
            walk_fragment(m, &walk);
        m->fragments[i] = walk.found;
    }
}
