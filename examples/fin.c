// The heat solver from C: a pin fin, hot at its base and cooled by air.
#include <math.h>
#include <nearcell/heat.h>
#include <stdio.h>

int main(void) {
    const double length = 0.05;
    const double radius = 0.004;
    const double air = 40;
    const nearcell_material aluminium = {
        .density = 2700, .specific_heat = 900, .conductivity = 200};
    const nearcell_body pin = {
        .shape = {NEARCELL_CYLINDER, .end = {length, 0, 0}, .radius = radius},
        .temperature = {.constant = 80}};
    const nearcell_boundary boundaries[] = {
        {.faces = NEARCELL_XMIN, .fixed = true, .temperature = {.constant = 80}},
        {.coefficient = {.constant = air}, .ambient = {.constant = 20}}};
    const nearcell_heat_model model = {.dim = 3,
                                       .spacing = 0.001,
                                       .materials = &aluminium,
                                       .material_count = 1,
                                       .bodies = &pin,
                                       .body_count = 1,
                                       .boundaries = boundaries,
                                       .boundary_count = 2};

    nearcell_heat *heat = NULL;
    nearcell_error error;
    if (nearcell_heat_create(&model, &heat, &error) ||
        nearcell_heat_advance(heat, 80, NULL, &error)) {
        fprintf(stderr, "%s\n", error.message);
        nearcell_heat_destroy(heat);
        return 1;
    }
    const double m = sqrt(2 * air / (aluminium.conductivity * radius));
    const double theory = aluminium.conductivity * M_PI * radius * radius * m * (80 - 20) *
                          tanh(m * (length + radius / 2));
    printf("The base takes in %.3f W; fin theory gives %.3f W\n", nearcell_heat_now(heat)->watts[0],
           theory);
    nearcell_heat_destroy(heat);
    return 0;
}
