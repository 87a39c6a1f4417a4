/* hgcal.unpack: S-link fragments to a digi for every channel. */
#include "../modules.h"
#include "framing.kernel.h"
#include "packets.kernel.h"

#define HR_SELF struct unpack
static const hr_field fields[] = {
    HR_PARAM(headers_only, "false", .help = "check the packets, and leave every digi absent"),
    HR_PARAM(zs_flags, "false", .help = "flag the fields that zero suppression has left out"),
    HR_CONDITIONS(modules, hgcal_modules),
    HR_CONDITIONS(cells, hgcal_cells),
    HR_CONDITIONS(feds, hgcal_feds),
    HR_CONDITIONS(econds, hgcal_econds),
    HR_CONDITIONS(crc, hgcal_crc_table),
    HR_INPUT(fragments, hgcal_raw_fragments, "hgcal_raw_fragments"),
    HR_INPUT(words, hgcal_raw_words, "hgcal_raw_words"),
    HR_OUTPUT(digis, hgcal_digis, "hgcal_digis", .rows_of = "cells"),
    HR_OUTPUT(modules, hgcal_econd_info, "hgcal_econd_info", .rows_of = "modules"),
    HR_OUTPUT(feds, hgcal_fed_info, "hgcal_fed_info", .rows_of = "feds"),
    HR_PROBLEM(wrong_length, "the fragments' lengths do not add up to the event's words",
               .rejects = true),
    HR_PROBLEM(unknown_fed, "a fragment was ignored, since the layout lacks its FED"),
    HR_PROBLEM(repeated_fed, "a fragment was ignored for a later one of the same FED"),
    HR_PROBLEM(missing_fed, "a FED of the layout sent nothing"),
    HR_PROBLEM(bad_framing, "a wrong marker or length ended a fragment; its flags say which"),
    HR_PROBLEM(unread_module, "a module has no digis, since its fragment ended first"),
    HR_PROBLEM(unsent_packet, "a module has no digis, since its capture block left it out"),
    HR_PROBLEM(untrusted_packet, "a module has no digis, since its header or its CRC is bad"),
    HR_PROBLEM(flagged_packet, "a capture block passed a packet on with an error"),
    HR_PROBLEM(wrong_slot, "a module got the data of a slot that the locator does not give it"),
    HR_PROBLEM(crc_error, "a packet's CRC is wrong"),
};

static void find_packets(hr_batch *batch, struct unpack *m)
{
    const size_t fragments = m->out.feds.rows.count;
    HR_SCRATCH(batch, m->first_words, m->in.fragments.rows.count);
    HR_ZEROS(batch, m->input_rows, fragments);
    HR_SCRATCH(batch, m->fragments, fragments);
    HR_ZEROS(batch, m->packets, m->out.modules.rows.count);
    unpack_find_fragments(batch, HR_GROUPS(m->in.fragments.rows.events), m);
    unpack_find_packets(batch, fragments, m);
}

static void run(hr_batch *batch, void *self)
{
    struct unpack *m = self;
    find_packets(batch, m);
    unpack_clear_digis(batch, m->out.digis.rows.count, m);
    unpack_decode(batch, m->out.modules.rows.count, m);
    unpack_describe(batch, m->out.modules.rows.count, m);
}

static void run_cpu(hr_batch *batch, void *self)
{
    struct unpack *m = self;
    find_packets(batch, m);
    unpack_clear_and_decode(batch, m->out.modules.rows.count, m);
    unpack_describe(batch, m->out.modules.rows.count, m);
}

const hr_module hgcal_unpack_module = {
    .size = sizeof(hr_module),
    .name = "unpack",
    .help = "Raw data to digis",
    .fields = HR_FIELDS(fields),
    .run = run,
    .run_cpu = run_cpu,
};
