/* lst.report: the sums of lst.efficiency as a table of rates. */
#include "../../common/text_output.h"
#include "../lst.h"
#include "../modules.h"
#include "rates.h"

#include <hetreco/format.h>
#include <hetreco/math.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum block { OVERALL, BY_PT, BY_ETA, BLOCKS };

struct report {
    const char *file;
    const char *staged;
    const hr_kept_sums *sums[BLOCKS]; /* NULL if not kept */
};

#define HR_SELF struct report
static const hr_field fields[] = {
    HR_OUTPUT_PATH(file, NULL, .help = "to write; the section also needs 'keep = lst_rates*'"),
};

/* The names come first and with no #, since only then do both numpy and pandas find them. */
static const char header[] = "by     low   high selected    found    eff eff_err"
                             "      tcs   fakes   fake fake_err    dups    dup dup_err\n";
static const char footer[] =
    "\n# eff = found / selected particles. fake = fakes / tcs, the track candidates."
    " dup = dups / tcs.\n"
    "# Errors are binomial: sqrt(rate (1 - rate) / denominator). pt is in GeV.\n"
    "# Each curve leaves out the cut on its own variable. Empty bins are not listed.\n"
    "# The first and the last bin of an axis also hold what lies beyond them.\n";

/* BLOCKS if these are not sums of lst.efficiency. */
static enum block block_of(const hr_kept_sums *sums)
{
    static const char *const first_axes[BLOCKS] = {COUNT_AXIS, PT_AXIS, ETA_AXIS};
    for (enum block block = OVERALL; block < BLOCKS; block++) {
        const size_t last = block == OVERALL ? 0 : 1;
        if (sums->axis_count == last + 1 && sums->axes[last].bins == LST_RATE_COUNTS &&
            strcmp(sums->axis_names[last], COUNT_AXIS) == 0 &&
            strcmp(sums->axis_names[0], first_axes[block]) == 0)
            return block;
    }
    return BLOCKS;
}

static void open_report(hr_setup *setup, void *self)
{
    struct report *m = self;
    const hr_contents *contents = hr_output_contents(setup);
    memset(m->sums, 0, sizeof m->sums);
    for (size_t i = 0; i < contents->sums_count; i++) {
        const hr_kept_sums *sums = contents->sums[i];
        const enum block block = block_of(sums);
        if (block == BLOCKS)
            hr_refuse(setup, "keep", "%s is not from lst.efficiency", sums->label);
        else if (m->sums[block])
            hr_refuse(setup, "keep", "%s and %s need a report each", m->sums[block]->label,
                      sums->label);
        else
            m->sums[block] = sums;
    }
    if (contents->sums_count == 0)
        hr_refuse(setup, "keep", "a report needs sums of lst.efficiency: 'keep = lst_rates*'");
    m->staged = hr_stage_file(setup, "file");
}

static double edge_of(const hr_kept_sums *sums, enum block block, uint32_t bin)
{
    const hr_axis axis = sums->axes[0];
    const double edge =
        ((double)axis.low * (axis.bins - bin) + (double)axis.high * bin) / axis.bins;
    return block == BY_PT ? hr_exp((float)(edge * LN_10)) : edge;
}

static void print_rate(FILE *out, int64_t part, int64_t whole, int error_width)
{
    if (whole == 0) {
        fprintf(out, " %6s %*s", "nan", error_width, "nan");
        return;
    }
    const double rate = (double)part / (double)whole;
    fprintf(out, " %6.4f %*.4f", rate, error_width, hr_sqrt64(rate * (1 - rate) / (double)whole));
}

static void print_counts(FILE *out, const int64_t counts[LST_RATE_COUNTS])
{
    fprintf(out, " %8" PRId64 " %8" PRId64, counts[LST_SELECTED], counts[LST_FOUND]);
    print_rate(out, counts[LST_FOUND], counts[LST_SELECTED], 7);
    fprintf(out, " %8" PRId64 " %7" PRId64, counts[LST_CANDIDATES], counts[LST_FAKES]);
    print_rate(out, counts[LST_FAKES], counts[LST_CANDIDATES], 8);
    fprintf(out, " %7" PRId64, counts[LST_DUPLICATES]);
    print_rate(out, counts[LST_DUPLICATES], counts[LST_CANDIDATES], 7);
    fputc('\n', out);
}

static void print_curve(FILE *out, const hr_kept_sums *sums, enum block block)
{
    fputc('\n', out);
    for (uint32_t bin = 0; bin < sums->axes[0].bins; bin++) {
        const int64_t *counts = &sums->values[(size_t)bin * LST_RATE_COUNTS];
        if (counts[LST_SELECTED] == 0 && counts[LST_CANDIDATES] == 0)
            continue;
        fprintf(out, "%-3s %6.4g %6.4g", block == BY_PT ? "pt" : "eta", edge_of(sums, block, bin),
                edge_of(sums, block, bin + 1));
        print_counts(out, counts);
    }
}

static void print_report(FILE *out, const void *self)
{
    const struct report *m = self;
    fputs(header, out);
    if (m->sums[OVERALL]) {
        fprintf(out, "all %6s %6s", "nan", "nan");
        print_counts(out, m->sums[OVERALL]->values);
    }
    for (enum block block = BY_PT; block < BLOCKS; block++)
        if (m->sums[block])
            print_curve(out, m->sums[block], block);
    fputs(footer, out);
}

static void finish(hr_setup *setup, void *self, bool complete)
{
    const struct report *m = self;
    (void)complete;
    text_write_staged(setup, m->staged, m->file, print_report, m);
}

const hr_module lst_report_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_OUTPUT,
    .name = "report",
    .help = "Writes the efficiency and the fake and duplicate rates as a table of text",
    .fields = HR_FIELDS(fields),
    .open = open_report,
    .finish = finish,
};
