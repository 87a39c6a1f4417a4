#include "place.kernel.h"
#include "time_error.h"

struct place_hits {
    float ecut, time_noise_term, time_const_term, time_min_son, time_max_son;
    hgcal_planes planes;
    struct {
        hgcal_hits hits;
    } in;
    struct {
        hgcal_clue_hits_out hits;
    } out;
    hr_problem no_position, not_finite;
    uint32_t *starts; /* by hit: 1 if it is kept, and then its row */
};

HR_FUNCTION struct placing placing_of_hits(const struct place_hits *m)
{
    const struct placing placing = {m->ecut,     HGCAL_EE_PLANES, m->planes,
                                    m->out.hits, m->no_position,  m->not_finite};
    return placing;
}

HR_FUNCTION struct unplaced_hit unplaced_detector_hit(const struct place_hits *m, size_t i)
{
    const hgcal_hits *hits = &m->in.hits;
    const struct unplaced_hit hit = {hits->detid[i], hits->energy[i], hits->sigma_noise[i],
                                     hits->time[i] / 1000, -1};
    return hit;
}

HR_FUNCTION float estimated_time_error(const struct place_hits *m, struct unplaced_hit hit)
{
    return time_error_at(hit.energy / hit.sigma_noise, m->time_noise_term, m->time_const_term,
                         m->time_min_son, m->time_max_son);
}

HR_KERNEL(place_hits_count, struct place_hits, m)
{
    const struct placing placing = placing_of_hits(m);
    HR_EACH_EVENT (span, m->in.hits.rows)
        HR_EACH (i, span)
            m->starts[i] = passes(&placing, span.event, unplaced_detector_hit(m, i));
}

HR_KERNEL(place_hits_fill, struct place_hits, m)
{
    const struct placing placing = placing_of_hits(m);
    HR_EACH (i, hr_block_share(m->in.hits.rows.count)) {
        if (m->starts[i] == m->starts[i + 1])
            continue;
        struct unplaced_hit hit = unplaced_detector_hit(m, i);
        if (hit.time > 0)
            hit.time_error = estimated_time_error(m, hit);
        store_placed(&placing, m->starts[i], hit);
    }
}
