/* Decodes the packets that were found, and tells what became of each module and FED. */
#include "crc.kernel.h"
#include "payload.kernel.h"
#include "unpack.h"

#if HR_ON_CPU
#include "payload_cpu.kernel.h"
#endif

/* One module in one event. */
struct place {
    uint32_t event, econd, fed;
    size_t info_row, first_digi;
    uint32_t channels;
    struct fragment *fragment;
    struct packet *packet;
    const uint64_t *words; /* of the fragment */
};

HR_FUNCTION struct place place_of(const struct unpack *m, size_t index)
{
    struct place place;
    place.event = (uint32_t)index / m->econds.rows.count;
    place.econd = (uint32_t)index % m->econds.rows.count;
    place.fed = m->econds.fed[place.econd];
    const uint32_t module = m->econds.module[place.econd];
    place.info_row = index - place.econd + module;
    place.first_digi = (size_t)place.event * m->cells.rows.count + m->modules.first_channel[module];
    place.channels = m->modules.channels[module];
    place.fragment = &m->fragments[(size_t)place.event * m->feds.rows.count + place.fed];
    place.packet = &m->packets[index];
    place.words = m->in.words.word + place.fragment->first_word;
    return place;
}

HR_FUNCTION void clear_digis(const struct unpack *m, const struct place *place)
{
    for (size_t row = place->first_digi; row < place->first_digi + place->channels; row++)
        clear_digi(&m->out.digis, row);
}

HR_FUNCTION void clear_common_modes(const struct unpack *m, const struct place *place)
{
    HR_VECTOR (i, 2 * HGCAL_MAX_ERX)
        m->out.modules.cm[place->info_row][i] = 0;
}

/* A wrong CRC counts only if the capture block knew of nothing wrong, as in CMSSW. */
HR_FUNCTION bool is_trusted(const struct packet *packet, uint64_t header)
{
    return field_of(header, ECOND_FRAMING_QUALITY) < 2 &&
           field_of(header, ECOND_COUNTER_QUALITY) < 2 && field_of(header, ECOND_COUNTERS_MATCH) &&
           field_of(header, ECOND_LENGTH) > 0 &&
           !(packet->has_wrong_crc && packet->slot_status == SLOT_NORMAL);
}

/* Returns whether to decode it. */
HR_FUNCTION bool check_packet(const struct unpack *m, const struct place *place)
{
    struct packet *packet = place->packet;
    if (packet->state < PACKET_TOO_LONG)
        return false;
    const uint64_t *header = place->words + packet->word;
    const uint32_t length = (uint32_t)field_of(*header, ECOND_LENGTH);
    packet->has_wrong_crc = crc_remainder(&m->crc, header + 1, length) != 0;
    if (packet->state == PACKET_GOOD && !is_trusted(packet, *header))
        packet->state = PACKET_UNTRUSTED;
    return packet->state == PACKET_GOOD && !m->headers_only;
}

HR_FUNCTION struct payload payload_of(const struct unpack *m, const struct place *place)
{
    const uint64_t *header = place->words + place->packet->word;
    const struct payload payload = {
        .words = header + 1,
        .at = 0,
        .end = 32 * ((uint32_t)field_of(*header, ECOND_LENGTH) - 1),
        .passes_through = field_of(*header, ECOND_PASSES_THROUGH) != 0,
        .flags_suppression = m->zs_flags,
    };
    return payload;
}

/* Returns whether the sub-packets fill it exactly. */
HR_FUNCTION bool decode_payload(const struct unpack *m, const struct place *place)
{
    struct payload payload = payload_of(m, place);
    uint16_t *common_modes = m->out.modules.cm[place->info_row];
    const uint32_t characterised = m->econds.characterised[place->econd];
    for (size_t i = 0; i < place->channels / HGCAL_CHANNELS_PER_ERX; i++) {
        const struct erx erx = {place->first_digi + i * HGCAL_CHANNELS_PER_ERX, 0, 0,
                                (characterised >> i & 1) != 0};
        if (!decode_sub_packet(&payload, &m->out.digis, erx, common_modes + 2 * i))
            return false;
    }
    return payload.at == payload.end;
}

HR_FUNCTION void decode_packet(const struct unpack *m, const struct place *place, bool is_wanted)
{
    clear_common_modes(m, place);
    if (is_wanted && !decode_payload(m, place)) {
        place->packet->state = PACKET_WRONG_LENGTH;
        hr_atomic_min(&place->fragment->last_econd, place->econd);
    }
}

HR_KERNEL(unpack_clear_digis, struct unpack, m)
{
    HR_EACH_SIMD (row, hr_block_share(m->out.digis.rows.count))
        clear_digi(&m->out.digis, row);
}

HR_KERNEL(unpack_decode, struct unpack, m)
{
    HR_EACH (i, hr_block_share(m->out.modules.rows.count)) {
        const struct place place = place_of(m, i);
        decode_packet(m, &place, check_packet(m, &place));
    }
}

#if HR_ON_CPU
HR_FUNCTION bool decode_usual_packet(const struct unpack *m, const struct place *place)
{
    const struct payload payload = payload_of(m, place);
    uint16_t *common_modes = m->out.modules.cm[place->info_row];
    clear_common_modes(m, place);
    if (!payload.passes_through)
        return decode_all_suppressed(&payload, &m->out.digis, place->first_digi, place->channels,
                                     common_modes);
    return m->econds.characterised[place->econd] == 0 &&
           decode_all_passed(&payload, &m->out.digis, place->first_digi, place->channels,
                             common_modes);
}

/* Both at once, so that an endcap's digis pass through the cache only once. */
HR_KERNEL(unpack_clear_and_decode, struct unpack, m)
{
    HR_EACH (i, hr_block_share(m->out.modules.rows.count)) {
        const struct place place = place_of(m, i);
        const bool is_wanted = check_packet(m, &place);
        if (is_wanted && decode_usual_packet(m, &place))
            continue;
        clear_digis(m, &place);
        decode_packet(m, &place, is_wanted);
    }
}
#endif

HR_FUNCTION uint32_t exception_of(uint32_t state)
{
    if (state == PACKET_WRONG_MARKER)
        return HGCAL_EXCEPTION_ECOND_MARKER;
    if (state == PACKET_MISSING || state == PACKET_CUT_OFF || state == PACKET_TOO_LONG)
        return HGCAL_EXCEPTION_TOO_LONG;
    return state == PACKET_WRONG_LENGTH ? HGCAL_EXCEPTION_WRONG_LENGTH : 0;
}

HR_FUNCTION void describe_module(const struct unpack *m, const struct place *place,
                                 struct packet packet)
{
    const hgcal_econd_info_out *info = &m->out.modules;
    const size_t row = place->info_row;
    const bool is_announced = packet.state >= PACKET_MISSING;
    const uint64_t block = is_announced ? place->words[packet.block_word] : 0;
    const uint64_t header = packet.state > PACKET_MISSING ? place->words[packet.word] : 0;
    const uint64_t accepted = packet.state > PACKET_TOO_LONG ? header : 0;
    const int status = packet.slot_status + (packet.has_wrong_crc ? SLOT_PLUS_WRONG_CRC : 0);

    info->location[row] = is_announced ? packet.word : 0;
    info->cb_bx[row] = (uint16_t)field_of(block, BLOCK_BX);
    info->cb_l1a[row] = (uint8_t)field_of(block, BLOCK_L1A);
    info->cb_orbit[row] = (uint8_t)field_of(block, BLOCK_ORBIT);
    info->bx[row] = (uint16_t)field_of(header, ECOND_BX);
    info->l1a[row] = (uint8_t)field_of(header, ECOND_L1A);
    info->orbit[row] = (uint8_t)field_of(header, ECOND_ORBIT);
    info->cb_status[row] = (uint16_t)(packet.state > PACKET_WRONG_MARKER ? status : 0);
    info->payload_length[row] = (uint16_t)field_of(accepted, ECOND_LENGTH);
    info->econd_flags[row] = (uint8_t)(field_of(accepted, ECOND_QUALITY) |
                                       field_of(accepted, ECOND_STATUS_SUMMARY) << 7);
    info->exception[row] = (uint8_t)exception_of(packet.state);
}

HR_FUNCTION void report_module(const struct unpack *m, const struct place *place,
                               struct packet packet)
{
    const uint32_t event = place->event;
    const bool is_unread = packet.state != PACKET_NOT_SENT && packet.state <= PACKET_TOO_LONG;
    hr_report(m->unread_module, event, is_unread && place->fragment->words > 0);
    hr_report(m->unsent_packet, event, packet.state == PACKET_NOT_SENT);
    hr_report(m->untrusted_packet, event, packet.state == PACKET_UNTRUSTED);
    hr_report(m->flagged_packet, event,
              packet.state > PACKET_NOT_SENT && packet.slot_status != SLOT_NORMAL);
    hr_report(m->crc_error, event, packet.has_wrong_crc);
    hr_report(m->wrong_slot, event, packet.is_misplaced);
}

HR_FUNCTION uint32_t flags_of_fed(const struct fragment *fragment, const struct packet *packets)
{
    const bool was_cut_short = fragment->last_econd != NO_ECOND;
    const uint32_t last = was_cut_short ? fragment->last_econd : fragment->last_slot_econd;
    const bool is_flagged = last != NO_ECOND && (packets[last].has_wrong_crc ||
                                                 packets[last].slot_status != SLOT_NORMAL);
    return (was_cut_short ? (uint32_t)HGCAL_FED_WRONG_LENGTH : fragment->flags) |
           (is_flagged ? HGCAL_FED_LAST_SLOT_FLAGGED : 0);
}

/* `place` is that of its first module, whose own row gives way to a fault of the whole FED. */
HR_FUNCTION void describe_fed(const struct unpack *m, const struct place *place)
{
    const hgcal_fed_info_out *info = &m->out.feds;
    const struct fragment *fragment = place->fragment;
    const size_t row = (size_t)place->event * m->feds.rows.count + place->fed;
    const uint32_t words = fragment->words;
    const uint32_t flags = flags_of_fed(fragment, place->packet - place->econd);
    const bool is_framed = words >= SLINK_LEAST_WORDS;
    info->fed_id[row] = m->feds.fed_id[place->fed];
    info->flags[row] = (uint16_t)flags;
    info->l1a[row] = is_framed ? field_of(place->words[1], SLINK_L1A) : 0;
    info->orbit[row] = is_framed ? (uint32_t)field_of(place->words[words - 2], SLINK_ORBIT) : 0;
    info->bx[row] = (uint16_t)(is_framed ? field_of(place->words[words - 1], SLINK_BX) : 0);
    hr_report(m->missing_fed, place->event, words == 0);
    hr_report(m->bad_framing, place->event, words > 0 && !(flags & HGCAL_FED_NORMAL));

    if (fragment->last_econd != NO_ECOND || fragment->exception == 0)
        return;
    m->out.modules.exception[place->info_row] = (uint8_t)fragment->exception;
    if (flags & HGCAL_FED_BLOCK_MARKER)
        m->out.modules.location[place->info_row] = fragment->exception_word;
}

HR_KERNEL(unpack_describe, struct unpack, m)
{
    const struct packet not_reached = {0, 0, PACKET_NOT_REACHED, SLOT_NORMAL, false, false};
    HR_EACH (i, hr_block_share(m->out.modules.rows.count)) {
        const struct place place = place_of(m, i);
        const bool is_taken_back = place.econd > place.fragment->last_econd;
        const struct packet packet = is_taken_back ? not_reached : *place.packet;
        if (is_taken_back) {
            clear_digis(m, &place);
            clear_common_modes(m, &place);
        }
        describe_module(m, &place, packet);
        report_module(m, &place, packet);
        if (place.econd == m->feds.first_econd[place.fed])
            describe_fed(m, &place);
    }
}
