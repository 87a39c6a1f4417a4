/* ecal.pulse_model: the shape of a pulse, its covariance and that of the noise, from HDF5. */
#include "pulse_model.h"

#include "modules.h"

#include <hetreco/array.h>
#include <hetreco/math.h>

#include <stdlib.h>
#include <string.h>

struct pulse_model {
    const char *file, *group;
    struct {
        ecal_pulse_model_out model;
    } out;
};

#define HR_SELF struct pulse_model
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "HDF5, with pulse_shape, pulse_covariance and noise_correlation"),
    HR_PARAM(group, "/", .help = "that holds them, and has the attribute first_sample"),
    HR_OUTPUT(model, ecal_pulse_model, ""),
};

static bool is_in_frame(int sample)
{
    return sample >= 0 && sample < ECAL_SAMPLES;
}

/* Inverts a symmetric matrix in place. False unless it is finite and positive definite. */
static bool invert(double matrix[ECAL_SAMPLES][ECAL_SAMPLES])
{
    for (int k = 0; k < ECAL_SAMPLES; k++) {
        const double pivot = matrix[k][k];
        if (!(pivot > 0 && pivot <= __DBL_MAX__))
            return false;
        matrix[k][k] = 1;
        for (int t = 0; t < ECAL_SAMPLES; t++)
            matrix[k][t] /= pivot;
        for (int s = 0; s < ECAL_SAMPLES; s++) {
            if (s == k)
                continue;
            const double factor = matrix[s][k];
            matrix[s][k] = 0;
            for (int t = 0; t < ECAL_SAMPLES; t++)
                matrix[s][t] -= factor * matrix[k][t];
        }
    }
    return true;
}

static bool invert_noise(const struct pulse_template *pulse,
                         double inverse[ECAL_SAMPLES][ECAL_SAMPLES])
{
    for (int s = 0; s < ECAL_SAMPLES; s++)
        for (int t = 0; t < ECAL_SAMPLES; t++)
            inverse[s][t] = pulse->noise_correlation[abs(s - t)];
    return invert(inverse);
}

static void place_pulse(const ecal_pulse_model_out *model, const struct pulse_template *pulse,
                        int crossing)
{
    const int start = pulse->first_sample + ECAL_SAMPLES_PER_CROSSING * (crossing - ECAL_IN_TIME);
    for (int s = 0; s < ECAL_SAMPLES; s++) {
        if (!is_in_frame(s - start))
            continue;
        model->pulses[s][crossing] = pulse->shape[s - start];
        for (int t = 0; t < ECAL_SAMPLES; t++) {
            if (!is_in_frame(t - start) || pulse->covariance[s - start][t - start] == 0)
                continue;
            model->covariances[s][crossing * ECAL_SAMPLES + t] =
                pulse->covariance[s - start][t - start];
            model->uncertain[s] |= (uint8_t)(1 << crossing);
        }
    }
}

static double product_through_noise(const ecal_pulse_model_out *model, int b, int c)
{
    double sum = 0;
    for (int s = 0; s < ECAL_SAMPLES; s++)
        for (int t = 0; t < ECAL_SAMPLES; t++)
            sum += model->pulses[s][b] * model->noise_inverse[s][t] * model->pulses[t][c];
    return sum;
}

void pulse_model_fill(hr_batch *batch, ecal_pulse_model_out *model,
                      const struct pulse_template *pulse)
{
    if (!hr_add_rows(batch, &model->rows, 0, ECAL_SAMPLES))
        return;
    memcpy(model->noise_correlation, pulse->noise_correlation, sizeof pulse->noise_correlation);
    invert_noise(pulse, model->noise_inverse);
    for (int b = 0; b < ECAL_CROSSINGS; b++) {
        place_pulse(model, pulse, b);
        for (int c = 0; c <= b; c++)
            model->noise_curvature[b][c] = model->noise_curvature[c][b] =
                product_through_noise(model, b, c);
    }
}

/* Each *_fault function returns NULL, or a sentence. */
static const char *shape_fault(const struct pulse_template *pulse)
{
    if (pulse->first_sample <= -ECAL_SAMPLES || pulse->first_sample >= ECAL_SAMPLES)
        return "first_sample must be from -15 to 15";
    bool is_seen = false;
    for (int s = 0; s < ECAL_SAMPLES; s++) {
        if (!hr_is_finite(pulse->shape[s]))
            return "pulse_shape has a value that is not finite";
        is_seen |= pulse->shape[s] > 0 && is_in_frame(pulse->first_sample + s);
    }
    return is_seen ? NULL : "pulse_shape has no positive value within the frame";
}

static const char *covariance_fault(const struct pulse_template *pulse)
{
    double matrix[ECAL_SAMPLES][ECAL_SAMPLES], rounding = __FLT_MIN__;
    for (int s = 0; s < ECAL_SAMPLES; s++)
        rounding += __FLT_EPSILON__ * hr_abs(pulse->covariance[s][s]);
    for (int s = 0; s < ECAL_SAMPLES; s++) {
        for (int t = 0; t < ECAL_SAMPLES; t++) {
            if (!hr_is_finite(pulse->covariance[s][t]))
                return "pulse_covariance has a value that is not finite";
            if (hr_abs(pulse->covariance[s][t] - pulse->covariance[t][s]) > rounding)
                return "pulse_covariance is not symmetric";
            matrix[s][t] = pulse->covariance[s][t] + (s == t ? rounding : 0);
        }
    }
    return invert(matrix) ? NULL : "pulse_covariance is not positive semidefinite";
}

static const char *noise_fault(const struct pulse_template *pulse)
{
    double inverse[ECAL_SAMPLES][ECAL_SAMPLES];
    if (hr_abs((float)pulse->noise_correlation[0] - 1) > 1e-3f)
        return "noise_correlation must start with 1; a covariance has to be divided by that";
    return invert_noise(pulse, inverse) ? NULL
                                        : "noise_correlation gives no positive definite matrix";
}

static void run(hr_batch *batch, void *self)
{
    struct pulse_model *m = self;
    struct pulse_template pulse;
    hr_array arrays[] = {
        {"first_sample", 1, 1, HR_I32, .values = &pulse.first_sample, .is_attribute = true},
        {"pulse_shape", ECAL_SAMPLES, 1, HR_F32, .values = pulse.shape},
        {"pulse_covariance", ECAL_SAMPLES, ECAL_SAMPLES, HR_F32, .values = pulse.covariance},
        {"noise_correlation", ECAL_SAMPLES, 1, HR_F64, .values = pulse.noise_correlation},
    };
    if (!hr_read_arrays(batch, "hdf5", m->file, m->group, arrays, HR_COUNT(arrays)))
        return;
    const char *faults[] = {shape_fault(&pulse), covariance_fault(&pulse), noise_fault(&pulse)};
    for (size_t i = 0; i < HR_COUNT(faults); i++)
        if (faults[i])
            hr_fail(batch, "%s: in the group %s, %s", m->file, m->group, faults[i]);
    pulse_model_fill(batch, &m->out.model, &pulse);
}

const hr_module ecal_pulse_model_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "pulse_model",
    .help = "The shape and covariance of a pulse, and the correlation of the noise",
    .fields = HR_FIELDS(fields),
    .run = run,
};
