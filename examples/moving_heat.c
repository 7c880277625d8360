// Heat conduction in a code of your own, whose particles move: a sheet is stretched along x while
// a temperature wave across it dies away.
#include <math.h>
#include <nearcell/heat.h>
#include <stdio.h>

enum { SIDE = 48, COUNT = SIDE * SIDE, STEPS = 500 };

typedef struct particle {
    double position[2], temperature;
} particle;

int main(void) {
    static particle sheet[COUNT];
    static double rates[COUNT];
    const double spacing = 1 / (double)SIDE;
    const double step = 1e-4;
    const double strain_rate = 1;
    for (int i = 0; i < COUNT; i++) {
        const int column = i % SIDE;
        const int line = i / SIDE;
        const double y = (line + 0.5) * spacing;
        sheet[i] = (particle){{(column + 0.5) * spacing, y}, cos(M_PI * y)};
    }
    // Views of the program's own array, which stay valid as its values change.
    const nearcell_particles particles = {
        .points =
            {{sheet->position, sheet->position + 1}, sizeof *sheet, COUNT, 2, NEARCELL_DOUBLE},
        .temperature = {.first = &sheet->temperature, .stride = sizeof *sheet},
        .mass = {.constant = spacing * spacing},
        .density = {.constant = 1},
        .specific_heat = {.constant = 1},
        .conductivity = {.constant = 1},
        .smoothing_length = {.constant = 1.5 * spacing}};

    nearcell_search *search = NULL;
    nearcell_error error;
    nearcell_status status = nearcell_search_create(&search, &error);
    for (int n = 1; n <= STEPS && status == NEARCELL_OK; n++) {
        status = nearcell_heat_rates(search, &particles, NULL, rates, &error);
        double amplitude = 0;
        for (int i = 0; i < COUNT; i++) {
            const int line = i / SIDE;
            sheet[i].temperature += step * rates[i];
            sheet[i].position[0] *= exp(strain_rate * step);
            sheet[i].position[1] /= exp(strain_rate * step);
            amplitude +=
                2 * sheet[i].temperature * cos(M_PI * (line + 0.5) * spacing) / (double)COUNT;
        }
        if (n % (STEPS / 4) == 0) {
            const double growth = expm1(2 * strain_rate * n * step) / (2 * strain_rate);
            printf("t = %.4f: amplitude %.4f, exact %.4f\n", n * step, amplitude,
                   exp(-M_PI * M_PI * growth));
        }
    }
    if (status != NEARCELL_OK) {
        fprintf(stderr, "%s\n", error.message);
    }
    nearcell_search_destroy(search);
    return status != NEARCELL_OK;
}
