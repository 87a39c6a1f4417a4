#include "place.kernel.h"

enum { NOISE_PLANES = 1 + HGCAL_MAX_PLANES };

struct place_rechits {
    float ecut;
    uint32_t layer_offset;
    float layer_weights[NOISE_PLANES];
    float noise_fc[HGCAL_WAFER_TYPES], fc_per_mip[HGCAL_WAFER_TYPES];
    float ee_thickness_correction[HGCAL_WAFER_TYPES], hef_thickness_correction[HGCAL_WAFER_TYPES];
    uint32_t noise_count, fc_per_mip_count, ee_count, hef_count;
    float sigma_noise[NOISE_PLANES][HGCAL_WAFER_TYPES]; /* -1 where there is no such cell */

    hgcal_planes planes;
    struct {
        hgcal_rechits ee, hef;
    } in;
    struct {
        hgcal_clue_hits_out hits;
    } out;
    hr_problem no_position, not_finite;

    /* The rows of both inputs are numbered together: by event, and in each, EE first. */
    uint32_t *joint_offsets, *starts;
};

HR_KERNEL(place_rechits_join, struct place_rechits, m)
{
    HR_EACH (event, hr_block_share(m->in.ee.rows.events + 1))
        m->joint_offsets[event] = m->in.ee.rows.offsets[event] + m->in.hef.rows.offsets[event];
}

HR_FUNCTION struct unplaced_hit unplaced_rechit(const struct place_rechits *m,
                                                const hgcal_rechits *hits, size_t i)
{
    const struct wafer wafer = wafer_of(hits->detid[i], m->layer_offset);
    const struct unplaced_hit hit = {hits->detid[i], hits->energy[i],
                                     m->sigma_noise[wafer.plane][wafer.type], hits->time[i],
                                     hits->time_error[i]};
    return hit;
}

/* `others_before[e]` rows of the other input come before this one's in event e. */
HR_FUNCTION void place_section(const struct place_rechits *m, const hgcal_rechits *hits,
                               const uint32_t *others_before, bool fills)
{
    const struct placing placing = {m->ecut,     m->layer_offset, m->planes,
                                    m->out.hits, m->no_position,  m->not_finite};
    HR_EACH_EVENT (span, hits->rows) {
        uint32_t *starts = m->starts + others_before[span.event];
        HR_EACH (i, span) {
            if (!fills)
                starts[i] = passes(&placing, span.event, unplaced_rechit(m, hits, i));
            else if (starts[i] < starts[i + 1])
                store_placed(&placing, starts[i], unplaced_rechit(m, hits, i));
        }
    }
}

HR_KERNEL(place_rechits_count, struct place_rechits, m)
{
    place_section(m, &m->in.ee, m->in.hef.rows.offsets, false);
    place_section(m, &m->in.hef, m->in.ee.rows.offsets + 1, false);
}

HR_KERNEL(place_rechits_fill, struct place_rechits, m)
{
    place_section(m, &m->in.ee, m->in.hef.rows.offsets, true);
    place_section(m, &m->in.hef, m->in.ee.rows.offsets + 1, true);
}
