/* ecal.rechits: energy, time and flags from an uncalibrated hit and its crystal's constants. */
#include "modules.h"
#include "rechits.kernel.h"

#define HR_SELF struct rechits
static const hr_field fields[] = {
    HR_PARAM(adc_to_gev, "0.004884", .range = "0..1e9", .unit = "GeV",
             .help = "for a unit of amplitude"),
    HR_PARAM(time_offset, "0", .range = "-1e9..1e9", .unit = "ns", .help = "added to every time"),
    HR_PARAM(time_from, "jitter", .choices = "jitter, ratio",
             .help = "6.25 jitter, as in CMSSW; or -jitter / amplitude, which is a time"),
    HR_LIST(excluded_status, excluded_status_count, "1, 3, 4, 8, 9, 10, 11, 12, 13, 14",
            .range = "0..31", .help = "the status codes whose hits get the energy -1"),
    HR_PARAM(kill_dead_channels, "true", .help = "codes 10 to 14 get it too, but keep their flag"),
    HR_PARAM(laser_min, "0.5", .help = "a smaller correction is flagged as poor"),
    HR_PARAM(laser_max, "3", .help = "and so is a larger one"),
    HR_CONDITIONS(constants, ecal_calibration),
    HR_INPUT(hits, ecal_uncalib_rechits, "ecal_uncalib"),
    HR_OUTPUT(hits, ecal_rechits, "ecal_rechits", .rows_of = "in.hits", .shares = "id"),
    HR_PROBLEM(unknown_crystal, "an id is no crystal of the barrel; its hit has the energy -1"),
    HR_PROBLEM(not_finite, "an energy or a time is not finite; its hit has the energy -1"),
};

static void setup(hr_setup *setup, void *self)
{
    struct rechits *m = self;
    if (m->laser_min > m->laser_max)
        hr_refuse(setup, "laser_min", "is above laser_max");
    m->included_codes = UINT32_MAX;
    for (uint32_t i = 0; i < m->excluded_status_count; i++)
        m->included_codes &= ~(1u << m->excluded_status[i]);
    const uint32_t dead_codes = DEAD_CRYSTAL_CODES | DEAD_TOWER_CODES | NO_DATA_CODES;
    m->living_codes = m->included_codes & ~(m->kill_dead_channels ? dead_codes : 0);
}

static void run(hr_batch *batch, void *self)
{
    const struct rechits *m = self;
    rechits_calibrate(batch, m->in.hits.rows.count, m);
}

const hr_module ecal_rechits_module = {
    .size = sizeof(hr_module),
    .name = "rechits",
    .help = "Uncalibrated hits to energy in GeV and time",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
};
