// Visits the surfaces of all bodies, and shares them out among the boundaries.
#include "heat/scene/surface.h"

#include <stdlib.h>

typedef struct walk {
    const ncell_scene *scene;
    ncell_surface_visitor *visitor;
    void *context;
} walk;

typedef struct lookout {
    const ncell_scene *scene;
    const ncell_patch *patch;
    int32_t cover;
    double distance; // of that
} lookout;

static void look_at(void *context, ncell_image image) {
    const int32_t slot = image.slot;
    lookout *l = context;
    const ncell_particles *p = &l->scene->particles;
    const int body = p->body[slot];
    if (body != l->patch->body &&
        !(ncell_is_filled(l->scene, body) && ncell_is_filled(l->scene, l->patch->body))) {
        const ncell_vector offset = ncell_minus(ncell_position_of(p, image), l->patch->position);
        const double width = ncell_side(p->volume[slot], l->scene->lattice.dim);
        const double ahead = ncell_dot(offset, l->patch->normal);
        const double aside = ncell_dot(offset, offset) - ahead * ahead;
        const ncell_solid *solid = l->scene->parts[body].solid;
        const ncell_vector beyond = ncell_along(l->patch->position, width / 2, l->patch->normal);
        const bool covers = solid ? ahead > 0 && ncell_piece_at(solid, beyond)
                                  : ahead > 0 && ahead < width && aside < 0.6 * width * width;
        if (covers && ncell_length(offset) < l->distance) {
            l->cover = slot;
            l->distance = ncell_length(offset);
        }
    }
}

// A cloud is no part of the solid, so it covers other bodies, and is covered, by nearness.
int32_t ncell_cover_of(const ncell_scene *scene, const ncell_patch *patch) {
    lookout l = {scene, patch, -1, INFINITY};
    if (scene->has_clouds && scene->model->body_count > 1) {
        ncell_visit_near(scene, patch->position, scene->reach / 2, look_at, &l);
    }
    return l.cover;
}

static nearcell_status pass_on(const walk *w, const ncell_patch *patch, int32_t slot) {
    return ncell_cover_of(w->scene, patch) >= 0 ? NEARCELL_OK : w->visitor(w->context, patch, slot);
}

static nearcell_status pass_on_patch(void *context, const ncell_patch *patch) {
    return pass_on(context, patch, -1);
}

nearcell_status ncell_visit_surface(const ncell_scene *scene, ncell_surface_visitor *visitor,
                                    void *context) {
    const int fine = 4;
    const nearcell_heat_model *model = scene->model;
    walk w = {scene, visitor, context};
    int parts = scene->has_clouds ? fine : 1;
    for (int k = 0; k < model->boundary_count; k++) {
        const nearcell_boundary *b = &model->boundaries[k];
        parts = b->where.function || ncell_is_a_pattern(&b->flux) ? fine : parts;
    }
    NCELL_TRY(ncell_visit_patches(&scene->solid, parts, pass_on_patch, &w));
    for (const ncell_part *part = scene->parts; part < scene->parts + model->body_count; part++) {
        NCELL_TRY(ncell_visit_patches(&part->own_solid, parts, pass_on_patch, &w));
        for (int32_t k = 0; k < part->exposed_count; k++) {
            const ncell_exposed *exposed = &part->exposed[k];
            NCELL_TRY(pass_on(&w, &exposed->patch, scene->particles.slot[exposed->particle]));
        }
    }
    return NEARCELL_OK;
}

static nearcell_status extend(void *context, const ncell_patch *patch, int32_t) {
    const ncell_surface *surface = context;
    ncell_enclose(&surface->extents[patch->body], patch->position);
    ncell_enclose(&surface->extents[surface->scene->model->body_count], patch->position);
    return NEARCELL_OK;
}

nearcell_status ncell_survey_surface(const ncell_scene *scene, ncell_surface *surface) {
    const nearcell_heat_model *model = scene->model;
    *surface = (ncell_surface){scene, calloc((size_t)model->body_count + 1, sizeof(ncell_region)),
                               calloc((size_t)model->boundary_count + 1, sizeof(int)),
                               calloc((size_t)model->boundary_count + 1, sizeof(int))};
    if (!surface->extents || !surface->doubts || !surface->rivals) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int k = 0; k <= model->body_count; k++) {
        surface->extents[k] = ncell_no_region();
    }
    unsigned faces = 0;
    for (int k = 0; k < model->boundary_count; k++) {
        faces |= model->boundaries[k].faces;
        surface->rivals[k] = -1;
    }
    NCELL_TRY(faces ? ncell_visit_surface(scene, extend, surface) : NEARCELL_OK);
    NCELL_TRY(ncell_meet(model->team, scene->error));
    for (int k = 0; faces && k < 3 * (model->body_count + 1); k++) {
        ncell_region *extent = &surface->extents[k / 3];
        ncell_range_over(model->team, &extent->low.at[k % 3], &extent->high.at[k % 3]);
    }
    return NEARCELL_OK;
}

void ncell_free_surface(ncell_surface *surface) {
    free(surface->extents);
    free(surface->doubts);
    free(surface->rivals);
}

static bool is_on_faces(const ncell_surface *surface, const nearcell_boundary *boundary,
                        const ncell_patch *patch) {
    const ncell_scene *scene = surface->scene;
    const ncell_region *extent =
        &surface->extents[boundary->body ? patch->body : scene->model->body_count];
    // A cloud's surface is known only roughly.
    const ncell_part *part = &scene->parts[patch->body];
    const double slack =
        scene->has_clouds ? part->size * (part->solid ? 0.5 : 1) : scene->solid.hair;
    const double cosine = part->solid ? 1 - 1e-12 : 0.5;
    for (int axis = 0; axis < 3; axis++) {
        const bool high = patch->normal.at[axis] > 0;
        const double plane = high ? extent->high.at[axis] : extent->low.at[axis];
        if (boundary->faces >> (2 * axis + high) & 1 && fabs(patch->normal.at[axis]) >= cosine &&
            fabs(patch->position.at[axis] - plane) <= slack) {
            return true;
        }
    }
    return false;
}

static bool selects(const ncell_surface *surface, int index, const ncell_patch *patch) {
    const ncell_scene *scene = surface->scene;
    const nearcell_body *bodies = scene->model->bodies;
    const nearcell_boundary *boundary = &scene->model->boundaries[index];
    if ((boundary->body && boundary->body != &bodies[patch->body] &&
         boundary->body != &bodies[patch->maker]) ||
        (boundary->faces && !is_on_faces(surface, boundary, patch))) {
        return false;
    }
    const bool holds = ncell_holds_at(&boundary->where, &scene->lattice, patch->position);
    // Only an upright face has exact coordinates. Elsewhere, rounding would decide a test of
    // equality.
    const double *normal = patch->normal.at;
    const bool upright = fabs(normal[0]) + fabs(normal[1]) + fabs(normal[2]) == 1;
    const bool doubtful = !upright && ncell_owns(&scene->territory, patch->position);
    for (int side = -1; side <= 1 && doubtful && surface->doubts[index] < NCELL_MANY_DOUBTS;
         side += 2) {
        const ncell_vector beside = ncell_along(patch->position, side * 3e-7, patch->normal);
        surface->doubts[index] +=
            ncell_holds_at(&boundary->where, &scene->lattice, beside) != holds;
    }
    return holds;
}

// Lower goes first: a place, then the rest of one body, then the rest of all.
static int rank_of(const nearcell_boundary *boundary) {
    const bool hole = boundary->body && boundary->body->hole;
    return boundary->faces || boundary->where.function || hole ? 0 : boundary->body ? 1 : 2;
}

int ncell_boundary_of(const ncell_surface *surface, const ncell_patch *patch) {
    const nearcell_heat_model *model = surface->scene->model;
    int owner = model->boundary_count;
    for (int rank = 0; rank <= 2; rank++) {
        for (int k = 0; k < model->boundary_count; k++) {
            if (rank_of(&model->boundaries[k]) == rank && selects(surface, k, patch)) {
                // The likeliest culprit is a rival of the same rank.
                const bool taken = owner < model->boundary_count;
                if (taken &&
                    (surface->rivals[k] < 0 || rank_of(&model->boundaries[owner]) == rank)) {
                    surface->rivals[k] = owner;
                }
                owner = taken ? owner : k;
            }
        }
    }
    return owner;
}
