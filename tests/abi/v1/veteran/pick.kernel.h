#include <hetreco/math.h>
#include <hetreco/plugins/ecal.h>

#define VETERAN_SCALE(X) X(float, factor, , "", "")
HR_PRODUCT(veteran_scale, "veteran.scale", VETERAN_SCALE);

#define VETERAN_PICKS(X) X(uint32_t, id, , "", "") X(float, energy, , "", "")
HR_PRODUCT(veteran_picks, "veteran.picks", VETERAN_PICKS);

struct pick {
    float limits[2];
    hr_axis axis;
    veteran_scale scale;
    struct {
        ecal_uncalib_rechits hits;
    } in;
    struct {
        veteran_picks_out picks;
        hr_sums spectrum;
    } out;
    hr_problem too_high;
    uint32_t *slot;
};

HR_KERNEL(pick_count, struct pick, m)
{
    HR_EACH_EVENT (span, m->in.hits.rows) {
        HR_EACH (i, span) {
            m->slot[i] = m->in.hits.amplitude[i] > m->limits[0];
            hr_report(m->too_high, span.event, m->in.hits.amplitude[i] > m->limits[1]);
        }
    }
}

HR_KERNEL(pick_fill, struct pick, m)
{
    HR_EACH (i, hr_block_share(m->in.hits.rows.count)) {
        const uint32_t row = m->slot[i];
        if (row == m->slot[i + 1])
            continue;
        const float energy = m->scale.factor[0] * m->in.hits.amplitude[i];
        m->out.picks.id[row] = m->in.hits.id[i];
        m->out.picks.energy[row] = energy;
        hr_sum(m->out.spectrum, hr_axis_bin(m->axis, energy), 1);
    }
}
