#include "crystal.h"

#include <hetreco/math.h>

enum rechits_time { TIME_FROM_JITTER, TIME_FROM_RATIO };
enum { STATUS_CODES = 32, ERROR_DECADES = 9 };

/* Sets of status codes, with a bit for each. */
enum {
    NOISY_CODES = 1 << 4 | 1 << 8 | 1 << 9,
    DEAD_CRYSTAL_CODES = 1 << 10 | 1 << 11 | 1 << 12,
    DEAD_TOWER_CODES = 1 << 13,
    NO_DATA_CODES = 1 << 14,
};

struct rechits {
    float adc_to_gev, time_offset, laser_min, laser_max;
    uint32_t excluded_status[STATUS_CODES], excluded_status_count;
    bool kill_dead_channels;
    enum rechits_time time_from;

    uint32_t included_codes, living_codes; /* sets, like those above */

    ecal_calibration constants;
    hr_problem unknown_crystal, not_finite;
    struct {
        ecal_uncalib_rechits hits;
    } in;
    struct {
        ecal_rechits_out hits;
    } out;
};

/* The constants of a tile's crystals. */
struct crystals {
    uint32_t index[HR_TILE], status[HR_TILE];
    float intercalib[HR_TILE], laser[HR_TILE], time[HR_TILE];
};

HR_FUNCTION void look_up_crystal(const ecal_calibration *constants, size_t index,
                                 struct crystals *crystals, size_t k)
{
    crystals->status[k] = constants->channel_status[index];
    crystals->intercalib[k] = constants->intercalib[index];
    crystals->laser[k] = constants->laser_correction[index];
    crystals->time[k] = constants->time_calib[index];
}

/* Returns how many ids are no crystals. Those get the constants of the last one. */
HR_FUNCTION uint32_t look_up_tile(const struct rechits *m, hr_span tile, struct crystals *crystals)
{
    const uint32_t first = crystal_index(m->in.hits.id[tile.begin]);
    uint32_t unknown = 0, out_of_order = 0;
    HR_EACH_LANE (i, k, tile) {
        const uint32_t index = crystals->index[k] = crystal_index(m->in.hits.id[i]);
        unknown += index == ECAL_CRYSTALS;
        out_of_order |= index ^ (first + (uint32_t)k);
    }
    /* Hits in the order of the conditions need no scalar loop. */
    if (HR_ON_CPU && !unknown && !out_of_order) {
        HR_EACH_LANE (i, k, tile)
            look_up_crystal(&m->constants, first + k, crystals, k);
    } else {
        HR_EACH_LOOK_UP (k, tile)
            look_up_crystal(&m->constants, hr_min(crystals->index[k], ECAL_CRYSTALS - 1u), crystals,
                            k);
    }
    return unknown;
}

HR_FUNCTION uint32_t flag_if(uint32_t condition, uint32_t flag)
{
    return condition != 0 ? flag : 0;
}

HR_FUNCTION uint32_t flags_of_status(uint32_t codes)
{
    return flag_if(codes & NOISY_CODES, ECAL_HIT_NOISY) |
           flag_if(codes & DEAD_CRYSTAL_CODES, ECAL_HIT_FROM_NEIGHBOURS) |
           flag_if(codes & DEAD_TOWER_CODES, ECAL_HIT_FROM_TOWER) |
           flag_if(codes & NO_DATA_CODES, ECAL_HIT_DEAD);
}

HR_FUNCTION uint32_t flags_of_hit(uint32_t uncalibrated)
{
    const uint32_t faults =
        flag_if(uncalibrated & ECAL_UNCALIB_POOR_RECO, ECAL_HIT_POOR_RECO) |
        flag_if(uncalibrated & ECAL_UNCALIB_SATURATED, ECAL_HIT_SATURATED) |
        flag_if(uncalibrated & ECAL_UNCALIB_OUT_OF_TIME, ECAL_HIT_OUT_OF_TIME) |
        flag_if(uncalibrated & ECAL_UNCALIB_LEADING_EDGE, ECAL_HIT_LEADING_EDGE);
    return faults | flag_if(faults == 0, ECAL_HIT_GOOD) |
           flag_if(uncalibrated & ECAL_UNCALIB_GAIN_6_SEEN, ECAL_HIT_GAIN_6_SEEN) |
           flag_if(uncalibrated & ECAL_UNCALIB_GAIN_1_SEEN, ECAL_HIT_GAIN_1_SEEN);
}

/* Three bits for the decade, and ten for three digits. */
HR_FUNCTION uint32_t packed_error(float gev)
{
    const float limits[ERROR_DECADES] = {1e-2f, 1e-1f, 1, 1e1f, 1e2f, 1e3f, 1e4f, 1e5f, 1e6f};
    const float scales[ERROR_DECADES] = {1e4f, 1e3f, 1e2f, 1e1f, 1, 1e-1f, 1e-2f, 1e-3f, 1e-4f};
    uint32_t decade = 0;
    float scale = 1e5f;
    HR_UNROLLED (d, ERROR_DECADES) {
        decade += gev >= limits[d];
        scale = gev >= limits[d] ? scales[d] : scale;
    }
    const uint32_t digits = (uint32_t)(int32_t)(hr_clamp(gev * scale, 0, 0x1p22f) + 0.5f);
    return flag_if(gev > 1e-3f, (decade << 10 | digits) & 0x1fff);
}

HR_FUNCTION double uncalibrated_time(const struct rechits *m, float amplitude, float jitter)
{
    const float ratio = -jitter / (amplitude > 0 ? amplitude : 1);
    const float time = amplitude > 0 ? ratio : 0;
    const bool is_ratio = m->time_from == TIME_FROM_RATIO;
    return (double)(is_ratio ? time : jitter) * (is_ratio ? 1 : 6.25);
}

/* Row i is place k of the tile. Returns whether the hit is lost because it is not finite. */
HR_FUNCTION bool calibrate_hit(const struct rechits *m, size_t i, const struct crystals *crystals,
                               size_t k)
{
    const ecal_uncalib_rechits *in = &m->in.hits;
    const float intercalib = crystals->intercalib[k], laser = crystals->laser[k];
    const float energy = in->amplitude[i] * m->adc_to_gev * intercalib * laser;
    const float error = in->amplitude_error[i] * m->adc_to_gev * intercalib * laser;
    const double raw_time = uncalibrated_time(m, in->amplitude[i], in->jitter[i]);
    const float time = (float)(raw_time + crystals->time[k] + m->time_offset);
    const bool is_poor = (laser < m->laser_min) | (laser > m->laser_max);
    const uint32_t flags = flags_of_hit(in->flags[i]) | flag_if(is_poor, ECAL_HIT_POOR_CALIBRATION);

    const uint32_t known_code = 1u << crystals->status[k] % STATUS_CODES;
    const uint32_t code = flag_if(crystals->index[k] < ECAL_CRYSTALS, known_code);
    const uint32_t status_flags = flags_of_status(code & m->included_codes);
    const bool is_alive = (code & m->living_codes) != 0;
    const bool has_energy = hr_is_finite(energy), has_time = hr_is_finite(time);
    const bool is_kept = is_alive & has_energy & has_time;

    m->out.hits.energy[i] = is_kept ? energy : -1;
    m->out.hits.time[i] = is_kept ? time : 0;
    m->out.hits.flags[i] = status_flags | flag_if(is_kept, flags);
    m->out.hits.extra[i] = flag_if(is_kept, packed_error(error) << 8);
    return is_alive & !is_kept;
}

HR_KERNEL(rechits_calibrate, struct rechits, m)
{
    HR_EACH_EVENT (span, m->in.hits.rows) {
        uint32_t unknown = 0, not_finite = 0;
        HR_EACH_TILE (tile, span) {
            struct crystals crystals;
            unknown += look_up_tile(m, tile, &crystals);
            HR_EACH_LANE (i, k, tile)
                not_finite += calibrate_hit(m, i, &crystals, k);
        }
        hr_report(m->unknown_crystal, span.event, unknown);
        hr_report(m->not_finite, span.event, not_finite);
    }
}
