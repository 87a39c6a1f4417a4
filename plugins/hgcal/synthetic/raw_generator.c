/* hgcal.raw_generator: the same synthetic digis, as the FEDs would send them. */
#include "../conditions/table_sizes.h"
#include "../modules.h"
#include "packet.h"
#include "showers.h"

#include <string.h>

enum { BUNCHES = 3564 };

struct raw_generator {
    hr_generator generator;
    float shower_fraction, zs_threshold;
    uint32_t trigger_type;
    hgcal_modules modules;
    hgcal_cells cells;
    hgcal_calibration constants;
    hgcal_feds feds;
    hgcal_econds econds;
    hgcal_crc_table crc;
    struct {
        hgcal_raw_fragments_out fragments;
        hgcal_raw_words_out words;
        hgcal_trigger_out trigger;
        hgcal_digis_out digis;
        hgcal_truth_out truth;
    } out;
};

#define HR_SELF struct raw_generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(shower_fraction, "0.3", .range = "0..1", .help = "of modules that a shower crosses"),
    HR_PARAM(zs_threshold, "0", .range = "0..1000",
             .help = "of zero suppression, in units of the noise; 0 passes every channel through"),
    HR_PARAM(trigger_type, "1", .range = "0..65535", .help = "of every event"),
    HR_CONDITIONS(modules, hgcal_modules),
    HR_CONDITIONS(cells, hgcal_cells),
    HR_CONDITIONS(constants, hgcal_calibration),
    HR_CONDITIONS(feds, hgcal_feds),
    HR_CONDITIONS(econds, hgcal_econds),
    HR_CONDITIONS(crc, hgcal_crc_table),
    HR_OUTPUT(fragments, hgcal_raw_fragments, "hgcal_raw_fragments", .rows_of = "feds"),
    HR_OUTPUT(words, hgcal_raw_words, "hgcal_raw_words"),
    HR_OUTPUT(trigger, hgcal_trigger, "hgcal_trigger", .rows_per_event = 1),
    HR_OUTPUT(digis, hgcal_digis, "hgcal_generated_digis", .rows_of = "constants"),
    HR_OUTPUT(truth, hgcal_truth, "hgcal_truth"),
};

/* The event in hand. */
struct sending {
    hr_batch *batch;
    struct raw_generator *m;
    uint32_t event;
    uint64_t l1a, bx, orbit;
    struct packing packing;
};

static void send(const struct sending *s, const uint64_t *words, size_t count)
{
    hgcal_raw_words_out *out = &s->m->out.words;
    const size_t first = out->rows.count;
    if (hr_add_rows(s->batch, &out->rows, s->event, count))
        memcpy(out->word + first, words, count * sizeof *words);
}

static void send_packet(const struct sending *s, uint32_t econd)
{
    const struct raw_generator *m = s->m;
    const uint32_t module = m->econds.module[econd], first = m->modules.first_channel[module];
    const uint64_t header = as_field(m->econds.marker[econd], ECOND_MARKER) |
                            as_field(s->bx, ECOND_BX) | as_field(s->l1a, ECOND_L1A) |
                            as_field(s->orbit, ECOND_ORBIT);
    uint64_t words[MAX_PACKET_WORDS] = {0};
    const hr_span channels = hr_range(first, first + m->modules.channels[module]);
    send(s, words, packet_fill(&s->packing, channels, header, words));
}

/* Sends the ECON-Ds that are in one block with the first, and returns the next. */
static uint32_t send_block(const struct sending *s, uint32_t fed, uint32_t first)
{
    const struct raw_generator *m = s->m;
    const uint32_t *modules = m->econds.module;
    uint64_t header = as_field(m->feds.block_marker[fed], BLOCK_MARKER) |
                      as_field(s->bx, BLOCK_BX) | as_field(s->l1a, BLOCK_L1A) |
                      as_field(s->orbit, BLOCK_ORBIT) | as_field(UINT64_MAX, BLOCK_STATUSES);
    uint32_t end = first;
    while (end < m->feds.first_econd[fed] + m->feds.econds[fed] &&
           m->modules.capture_block[modules[end]] == m->modules.capture_block[modules[first]])
        header ^= (uint64_t)SLOT_UNUSED << SLOT_STATUS_BITS * m->modules.econd[modules[end++]];
    send(s, &header, 1);
    for (uint32_t econd = first; econd < end; econd++)
        send_packet(s, econd);
    return end;
}

static void send_fragment(const struct sending *s, uint32_t fed)
{
    const struct raw_generator *m = s->m;
    const uint32_t start = m->out.words.rows.count, first = m->feds.first_econd[fed];
    const uint64_t padding = 0;
    const uint64_t header[] = {
        as_field(m->trigger_type, SLINK_TYPE) | as_field(m->feds.fed_id[fed], SLINK_SOURCE),
        as_field(m->feds.slink_marker[fed], SLINK_MARKER) | as_field(s->l1a, SLINK_L1A),
    };
    const uint64_t trailer[] = {
        as_field(s->orbit, SLINK_ORBIT),
        as_field(SLINK_END_MARKER, SLINK_MARKER) | as_field(s->bx, SLINK_BX),
    };
    send(s, header, HR_COUNT(header));
    for (uint32_t econd = first; econd < first + m->feds.econds[fed];)
        econd = send_block(s, fed, econd);
    send(s, &padding, (m->out.words.rows.count - start) % 2);
    send(s, trailer, HR_COUNT(trailer));

    const size_t row = m->out.fragments.rows.offsets[s->event] + fed;
    m->out.fragments.fed_id[row] = m->feds.fed_id[fed];
    m->out.fragments.n_words[row] = m->out.words.rows.count - start;
}

static hgcal_digis_out digis_of_event(const hgcal_digis_out *all, uint32_t event)
{
    const size_t first = all->rows.offsets[event];
    return (hgcal_digis_out){.tctp = all->tctp + first,
                             .adcm1 = all->adcm1 + first,
                             .adc = all->adc + first,
                             .tot = all->tot + first,
                             .toa = all->toa + first,
                             .cm = all->cm + first};
}

static void send_event(hr_batch *batch, struct raw_generator *m, uint32_t event)
{
    const hgcal_digis_out digis = digis_of_event(&m->out.digis, event);
    const uint64_t l1a = hr_batch_events(batch).ids[event].event;
    const struct sending sending = {
        .batch = batch,
        .m = m,
        .event = event,
        .l1a = l1a,
        .bx = 1 + l1a % BUNCHES,
        .orbit = l1a,
        .packing = {&digis, &m->constants, &m->crc, m->zs_threshold},
    };
    for (uint32_t fed = 0; fed < m->feds.rows.count; fed++)
        send_fragment(&sending, fed);
    m->out.trigger.type[event] = (uint16_t)m->trigger_type;
    m->out.trigger.subtype[event] = 0;
    m->out.trigger.bx[event] = (uint16_t)sending.bx;
    m->out.trigger.orbit[event] = (uint32_t)sending.orbit;
}

static void run(hr_batch *batch, void *self)
{
    struct raw_generator *m = self;
    require_rows(batch, &hgcal_calibration_type, m->constants.rows, &hgcal_cells_type,
                 m->cells.rows);
    for (uint32_t event = 0; event < m->out.digis.rows.events && !hr_failed(batch); event++) {
        showers_make(&(struct showers){
            .batch = batch,
            .event = event,
            .random = hr_generator_stream(&m->generator, batch, event),
            .fraction = m->shower_fraction,
            .modules = &m->modules,
            .cells = &m->cells,
            .constants = &m->constants,
            .digis = &m->out.digis,
            .truth = &m->out.truth,
        });
        send_event(batch, m, event);
    }
}

const hr_module hgcal_raw_generator_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "raw_generator",
    .help = "Synthetic raw data with noise, common mode and showers",
    .fields = HR_FIELDS(fields),
    .next = hr_generator_next,
    .run = run,
    .concurrent = true,
};
