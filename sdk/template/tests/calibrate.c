/* Known answers for the kernel, as TAP. On the host, NAME_body is an ordinary function. */
#include "../calibrate.kernel.h"

#include <stdio.h>

enum { CASES = 4 };

int main(void)
{
    static const uint16_t adc[CASES] = {0, 100, 108, MYPLUGIN_MAX_ADC};
    static const float expected[CASES] = {-50, 0, 4, 1997.5f};
    float energy[CASES] = {0};
    const struct calibrate m = {
        .pedestal = 100,
        .gain = 0.5f,
        .in.digis = {.rows.count = CASES, .adc = adc},
        .out.hits = {.energy = energy},
    };
    adc_to_energy_body(&m);

    printf("1..%d\n", CASES);
    for (int i = 0; i < CASES; i++)
        printf("%s %d - ADC %u should give %g MeV, and gives %g\n",
               energy[i] == expected[i] ? "ok" : "not ok", i + 1, adc[i], expected[i], energy[i]);
    return 0;
}
