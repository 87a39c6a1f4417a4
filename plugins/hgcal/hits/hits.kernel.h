/* A block takes one module in one event, a `part`. It lists the channels to keep, and then
 * calibrates those alone in full. */
#include "signal.kernel.h"

struct hits {
    double k_noise;
    bool require_time;
    hgcal_modules modules;
    hgcal_cells cells;
    hgcal_calibration constants;
    hgcal_time_calibration timing;
    hgcal_energy_scales scales;
    struct {
        hgcal_digis digis;
    } in;
    struct {
        hgcal_hits_out hits;
    } out;
    hr_problem no_detid;

    uint32_t parts;
    uint32_t *kept;   /* from each part's first digi on: channels */
    uint32_t *starts; /* by part: how many it keeps, and then its first hit */
};

struct hits_part {
    uint32_t event, module;
    hr_span channels;
    size_t first_row; /* of the event */
    float gev_per_mip;
};

struct hit {
    float energy, sigma_noise, mip_energy, time;
    uint16_t flags;
};

HR_FUNCTION struct hits_part hits_part_of(const struct hits *m, uint32_t index)
{
    struct hits_part part;
    part.event = index / m->modules.rows.count;
    part.module = index % m->modules.rows.count;
    const uint32_t first = m->modules.first_channel[part.module];
    part.channels = hr_range(first, first + m->modules.channels[part.module]);
    part.first_row = (size_t)part.event * m->cells.rows.count;
    part.gev_per_mip = m->scales.gev_per_mip[part.module];
    return part;
}

HR_FUNCTION struct hit hit_of_charge(const struct hits *m, const struct hits_part *part, size_t c,
                                     float charge)
{
    const uint16_t flags = hit_flags(&m->in.digis, &m->constants, part->first_row + c, c);
    const float counts = flags & HGCAL_HIT_ENERGY_INVALID ? 0 : charge;
    const float mip_scale = m->constants.mip_scale[c], gev_scale = part->gev_per_mip * mip_scale;
    const struct hit hit = {gev_scale * counts, gev_scale * m->constants.noise[c],
                            counts * mip_scale, 0, flags};
    return hit;
}

HR_FUNCTION float time_of_hit(const struct hits *m, size_t i, size_t c, float energy)
{
    const uint32_t toa = m->in.digis.toa[i] % 1024;
    if (m->timing.rows.count == 0)
        return (float)toa * HGCAL_PS_PER_COUNT;
    return time_without_walk(&m->timing, c, (float)linearised_toa(&m->timing, toa, c), energy);
}

HR_FUNCTION struct hit hit_of_channel(const struct hits *m, const struct hits_part *part, size_t c)
{
    const hgcal_digis *digis = &m->in.digis;
    const size_t i = part->first_row + c;
    const float charge = digis->tctp[i] == HGCAL_TCTP_TOT
                             ? charge_from_tot(digis, &m->constants, i, c)
                             : charge_from_adc(digis, &m->constants, i, c);
    struct hit hit = hit_of_charge(m, part, c, charge);
    hit.time = hit.flags ? 0 : time_of_hit(m, i, c, hit.energy);
    return hit;
}

HR_FUNCTION float merged_time(struct hit outer, struct hit inner)
{
    const float a = outer.time > 0 ? outer.energy : 0, b = inner.time > 0 ? inner.energy : 0;
    if (a + b <= 0 || inner.flags & HGCAL_HIT_TIME_INVALID)
        return 0;
    const float mean = (a * outer.time + b * inner.time) / (a + b);
    return hr_is_finite(mean) ? mean : 0;
}

/* The result is valid even if the outer cell is not, as in CMSSW. */
HR_FUNCTION struct hit merged(struct hit outer, struct hit inner)
{
    const bool is_negative = outer.energy < 0;
    struct hit sum;
    sum.energy = (is_negative ? 0 : outer.energy) + inner.energy;
    sum.mip_energy = (is_negative ? 0 : outer.mip_energy) + inner.mip_energy;
    sum.sigma_noise = hr_hypot(inner.sigma_noise, outer.sigma_noise);
    sum.time = merged_time(outer, inner);
    sum.flags = 0;
    return sum;
}

HR_FUNCTION struct hit hit_of_cell(const struct hits *m, const struct hits_part *part, size_t c)
{
    const struct hit own = hit_of_channel(m, part, c);
    if (m->cells.inner[c] == 0)
        return own;
    const struct hit inner = hit_of_channel(m, part, c + (size_t)m->cells.inner[c]);
    return inner.flags & HGCAL_HIT_ENERGY_INVALID ? own : merged(own, inner);
}

HR_FUNCTION bool is_selected(const struct hits *m, struct hit hit, size_t c)
{
    const uint16_t fatal = HGCAL_HIT_ENERGY_INVALID | HGCAL_HIT_TIME_INVALID * m->require_time;
    return !(hit.flags & fatal) & (m->cells.kind[c] > 0) &
           (hit.energy > m->k_noise * hit.sigma_noise);
}

HR_KERNEL(hits_select, struct hits, m)
{
    HR_EACH_GROUP (index, m->parts) {
        const struct hits_part part = hits_part_of(m, index);
        const hr_span channels = part.channels;
        uint32_t *kept = m->kept + part.first_row + channels.begin, count = 0;
        for (uint32_t first = channels.begin; first < channels.end; first += HR_BLOCK_THREADS) {
            const uint32_t c = first + hr_thread();
            const bool is_kept = c < channels.end && is_selected(m, hit_of_cell(m, &part, c), c);
            const uint32_t place = hr_block_scan(is_kept, &count);
            if (is_kept)
                kept[place] = c;
        }
        if (hr_thread() == 0)
            m->starts[index] = count;
    }
}

#if HR_ON_CPU
enum verdict { DROPPED, KEPT, UNDECIDED };
enum { VERDICT_LANES = 32 }; /* fewer than any module's channels */

/* It decides all but the few in TOT mode or around a calibration cell, and has no branch. */
HR_FUNCTION uint8_t first_verdict(const struct hits *m, const struct hits_part *part, size_t c)
{
    const size_t i = part->first_row + c;
    const float charge = charge_from_adc(&m->in.digis, &m->constants, i, c);
    const uint8_t verdict = is_selected(m, hit_of_charge(m, part, c, charge), c);
    const bool is_rare = (m->in.digis.tctp[i] == HGCAL_TCTP_TOT) | (m->cells.inner[c] != 0);
    return is_rare ? (uint8_t)UNDECIDED : verdict;
}

/* A bit for each lane that is not dropped. The product gathers the lowest bits of eight bytes. */
HR_FUNCTION uint32_t candidates_among(const uint8_t *verdicts)
{
    uint32_t candidates = 0;
    HR_UNROLLED (group, VERDICT_LANES / 8) {
        uint64_t eight;
        __builtin_memcpy(&eight, verdicts + 8 * (size_t)group, sizeof eight);
        const uint64_t ones = (eight | eight >> 1) & 0x0101010101010101;
        candidates |= (uint32_t)(ones * 0x0102040810204080 >> 56) << 8 * group;
    }
    return candidates;
}

/* A module's last vector overlaps the one before it. */
HR_FUNCTION uint32_t select_by_vectors(const struct hits *m, const struct hits_part *part)
{
    const hr_span channels = part->channels;
    uint32_t *kept = m->kept + part->first_row + channels.begin, count = 0;
    for (uint32_t done = channels.begin; done < channels.end; done += VERDICT_LANES) {
        const uint32_t first = hr_min(done, channels.end - VERDICT_LANES);
        uint8_t verdicts[VERDICT_LANES];
        HR_VECTOR (lane, VERDICT_LANES)
            verdicts[lane] = first_verdict(m, part, (size_t)first + lane);
        uint32_t rest = candidates_among(verdicts) & UINT32_MAX << (done - first);
        for (; rest != 0; rest &= rest - 1) {
            const uint32_t lane = hr_lowest_bit(rest), c = first + lane;
            kept[count] = c;
            count += verdicts[lane] == KEPT || is_selected(m, hit_of_cell(m, part, c), c);
        }
    }
    return count;
}

HR_KERNEL(hits_select_by_vectors, struct hits, m)
{
    HR_EACH_GROUP (index, m->parts) {
        const struct hits_part part = hits_part_of(m, index);
        m->starts[index] = select_by_vectors(m, &part);
    }
}
#endif

HR_KERNEL(hits_fill, struct hits, m)
{
    const hgcal_hits_out *hits = &m->out.hits;
    HR_EACH_GROUP (index, m->parts) {
        const struct hits_part part = hits_part_of(m, index);
        const hr_span rows = hr_range(m->starts[index], m->starts[index + 1]);
        const uint32_t *kept = m->kept + part.first_row + part.channels.begin;
        HR_EACH (row, rows) {
            const uint32_t c = kept[row - rows.begin], detid = m->cells.detid[c];
            const struct hit hit = hit_of_cell(m, &part, c);
            hits->layer[row] = m->modules.plane[part.module];
            hits->channel[row] = c;
            hits->detid[row] = detid;
            hits->energy[row] = hit.energy;
            hits->sigma_noise[row] = hit.sigma_noise;
            hits->mip_energy[row] = hit.mip_energy;
            hits->time[row] = hit.time;
            hr_report(m->no_detid, part.event, detid == 0);
        }
    }
}
