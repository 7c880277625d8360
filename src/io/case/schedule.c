// How a case is solved in time, and what is recorded when.
#include "io/case/case.h"
#include "io/text.h"

static nearcell_status read_interval(ncell_node node, double end, double most, double *interval) {
    NCELL_TRY(ncell_read_optional(node, NCELL_POSITIVE, interval));
    return end / *interval <= most ? NEARCELL_OK
                                   : NCELL_WRONG(node, "%s gives %.3g records; the limit is %.0f",
                                                 node.key, end / *interval, most);
}

static nearcell_status read_intervals(nearcell_case *c, ncell_node output) {
    c->frame_every = c->end / 10;
    NCELL_TRY(read_interval(ncell_child(output, "every"), c->end, 1e6, &c->frame_every));
    c->row_every = ncell_child(output, "every").yaml ? c->frame_every : c->end / 100;
    NCELL_TRY(read_interval(ncell_child(output, "probes_every"), c->end, 1e8, &c->row_every));
    return ncell_read_optional(ncell_child(output, "checkpoint_every"), NCELL_POSITIVE,
                               &c->checkpoint_every);
}

static nearcell_status read_steps(nearcell_case *c, ncell_node time) {
    nearcell_heat_model *model = &c->model;
    const ncell_node method = ncell_child(time, "method");
    const ncell_node tolerance = ncell_child(time, "tolerance");
    int choice = 0;
    NCELL_TRY(ncell_read_number(ncell_child(time, "end"), NCELL_POSITIVE, &c->end));
    NCELL_TRY(ncell_read_optional(ncell_child(time, "step"), NCELL_POSITIVE, &model->step));
    NCELL_TRY(ncell_choose(method, "euler rkl2", &choice));
    model->method = !method.yaml ? NEARCELL_DEFAULT_METHOD
                    : choice     ? NEARCELL_RKL2
                                 : NEARCELL_EULER;
    return tolerance.yaml && (model->step > 0 || model->method == NEARCELL_EULER)
               ? NCELL_WRONG(tolerance, "a tolerance chooses RKL2 steps, and so cannot go with %s",
                             model->step > 0 ? "a fixed step" : "method: euler")
               : NEARCELL_OK;
}

static nearcell_status refuse_times(ncell_node node, const char *const keys[3]) {
    for (int k = 0; k < 3; k++) {
        const ncell_node child = ncell_child(node, keys[k]);
        if (child.yaml) {
            return NCELL_WRONG(child, "a steady state has no time, and so no '%s'", keys[k]);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status read_kind(ncell_node time, bool *steady) {
    const char *word = nullptr;
    if (ncell_is_a(time, YAML_MAPPING_NODE)) {
        NCELL_TRY(ncell_check_keys(time, "end step method tolerance steady"));
        return ncell_read_flag(ncell_child(time, "steady"), steady);
    }
    *steady = ncell_read_text(time, &word) == NEARCELL_OK &&
              ncell_is_among((ncell_text){word, word + strlen(word)}, "steady steady_state");
    return *steady ? NEARCELL_OK
                   : NCELL_WRONG(time, "time must be `steady`, or have an end, as in {end: 60}");
}

nearcell_status ncell_read_schedule(nearcell_case *heat_case, ncell_node root) {
    nearcell_heat_model *model = &heat_case->model;
    const ncell_node time = ncell_child(root, "time");
    const ncell_node output = ncell_child(root, "output");
    const ncell_node tolerance = ncell_child(time, "tolerance");
    NCELL_TRY(read_kind(time, &heat_case->steady));
    NCELL_TRY(ncell_read_optional(tolerance, NCELL_POSITIVE, &model->tolerance));
    if (model->tolerance >= 1) {
        return NCELL_WRONG(tolerance, "tolerance is a part of the range of temperatures, and must "
                                      "be below 1");
    }
    NCELL_TRY(output.yaml
                  ? ncell_check_keys(output, "every probes_every checkpoint_every heat_flux")
                  : NEARCELL_OK);
    NCELL_TRY(ncell_read_flag(ncell_child(output, "heat_flux"), &heat_case->heat_flux));
    if (heat_case->steady) {
        NCELL_TRY(refuse_times(time, (const char *[]){"end", "step", "method"}));
        return refuse_times(output, (const char *[]){"every", "probes_every", "checkpoint_every"});
    }
    NCELL_TRY(read_steps(heat_case, time));
    NCELL_TRY(read_intervals(heat_case, output));
    model->step_place = ncell_place_of(ncell_child(time, "step"));
    return model->step_place ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}
