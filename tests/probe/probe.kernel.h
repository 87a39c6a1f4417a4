#include <hetreco/kernel.h>

#define PROBE_NUMBERS(X) X(uint32_t, value, , "", "")
HR_PRODUCT(probe_numbers, "probe.numbers", PROBE_NUMBERS);

struct repeat {
    uint32_t rejected_value, noted_value;
    struct {
        probe_numbers numbers;
    } in;
    struct {
        probe_numbers_out numbers;
    } out;
    hr_problem rejected, noted;
    uint32_t *starts;
};

HR_KERNEL(repeat_count, struct repeat, m)
{
    HR_EACH_EVENT (span, m->in.numbers.rows) {
        HR_EACH (i, span) {
            const uint32_t value = m->in.numbers.value[i];
            m->starts[i] = value;
            hr_report(m->rejected, span.event, value == m->rejected_value);
            hr_report(m->noted, span.event, value == m->noted_value);
        }
    }
}

HR_KERNEL(repeat_fill, struct repeat, m)
{
    HR_EACH (i, hr_block_share(m->in.numbers.rows.count))
        for (uint32_t row = m->starts[i]; row < m->starts[i + 1]; row++)
            m->out.numbers.value[row] = m->in.numbers.value[i];
}
