// Checking a model, and wording what is wrong with it.
#ifndef NCELL_HEAT_SCENE_CHECK_H
#define NCELL_HEAT_SCENE_CHECK_H

#include "base/status.h"
#include "heat/scene/quantity.h"

// Such as "case.yaml:12: body 'bar'".
typedef struct ncell_title {
    char text[512];
} ncell_title;

// `index` stands in for a missing name, unless it is negative.
ncell_title ncell_title_of(nearcell_label label, const char *kind, int index);

static inline ncell_title ncell_body_title(const nearcell_heat_model *model, int body) {
    return ncell_title_of(model->bodies[body].label, "body", body);
}

// Without its place, for the middle of a message.
static inline ncell_title ncell_body_name(const nearcell_heat_model *model, int body) {
    return ncell_title_of((nearcell_label){model->bodies[body].label.name, nullptr}, "body", body);
}

static inline ncell_title ncell_spacing_title(const nearcell_heat_model *model) {
    return ncell_title_of((nearcell_label){nullptr, model->spacing_place}, "spacing", -1);
}

static inline ncell_title ncell_periodic_title(const nearcell_heat_model *model) {
    return ncell_title_of((nearcell_label){nullptr, model->periodic.place}, "periodic", -1);
}

static inline bool ncell_has_range(const nearcell_periodic *periodic, int axis) {
    return periodic->low[axis] != 0 || periodic->high[axis] != 0;
}

// The format goes on from the title.
#define NCELL_REFUSE(error, title, ...)                                                            \
    (ncell_blame_item((error), (title), __VA_ARGS__), (nearcell_status)NEARCELL_BAD_DATA)
[[gnu::format(printf, 3, 4)]] void ncell_blame_item(nearcell_error *error, ncell_title title,
                                                    const char *format, ...);

nearcell_status ncell_check_heat_options(const nearcell_heat_options *options,
                                         nearcell_error *error);

// All that can be told without placing a particle.
nearcell_status ncell_check_model(const nearcell_heat_model *model, nearcell_error *error);

#endif
