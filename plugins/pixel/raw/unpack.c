/* pixel.unpack: Phase-1 FED fragments to digis and error rows. */
#include "../modules.h"
#include "unpack.kernel.h"

#define HR_SELF struct unpack
static const hr_field fields[] = {
    HR_PARAM(include_errors, "true", .help = "give each error word a row"),
    HR_PARAM(use_quality, "true", .help = "ignore the chips that the cabling marks as bad"),
    HR_CONDITIONS(cabling, pixel_cabling),
    HR_CONDITIONS(listed, pixel_fed_list),
    HR_INPUT(feds, pixel_feds, "pixel_feds"),
    HR_INPUT(words, pixel_fed_words, "pixel_fed_words"),
    HR_OUTPUT(digis, pixel_digis, "pixel_digis_unpacked"),
    HR_OUTPUT(errors, pixel_digi_errors, "pixel_digi_errors"),
    HR_PROBLEM(wrong_length, "the fragments' lengths do not add up to the event's words",
               .rejects = true),
    HR_PROBLEM(repeated_fed, "a fragment was ignored for a later one of the same FED"),
    HR_PROBLEM(crc_error, "a fragment was skipped because its trailer reports a CRC error"),
    HR_PROBLEM(unreadable_fragment, "a fragment was skipped because its headers and trailers meet"),
    HR_PROBLEM(bad_framing, "a fragment was unpacked despite a wrong marker, FED id or length"),
    HR_PROBLEM(error_word, "a word reports an error, or has an impossible address"),
};

static void run(hr_batch *batch, void *self)
{
    struct unpack *m = self;
    const size_t events = m->in.feds.rows.events, fragments = m->in.feds.rows.count;
    const hr_rows parts = hr_even_rows(m->in.feds.rows.events, m->listed.rows.count);
    m->parts = parts.count;

    HR_SCRATCH(batch, m->word_sums, fragments + 1);
    HR_ZEROS(batch, m->fragment_of, events * PIXEL_FEDS);
    HR_SCRATCH(batch, m->payload, m->parts);
    HR_SCRATCH(batch, m->digi_starts, m->parts + 1);
    HR_ZEROS(batch, m->error_starts, m->parts + 1);

    unpack_copy_lengths(batch, fragments, m);
    hr_scan(batch, m->word_sums, fragments);
    unpack_find_fragments(batch, events + fragments, m);
    unpack_frame(batch, m->parts, m);

    hr_size_output(batch, &m->out.digis.rows, parts, m->digi_starts);
    unpack_digis(batch, HR_GROUPS(m->parts), m);

    hr_size_output(batch, &m->out.errors.rows, parts, m->error_starts);
    if (m->out.errors.rows.count > 0)
        unpack_errors(batch, HR_GROUPS(m->parts), m);
}

const hr_module pixel_unpack_module = {
    .size = sizeof(hr_module),
    .name = "unpack",
    .help = "Phase-1 raw data to digis",
    .fields = HR_FIELDS(fields),
    .run = run,
};
