// Parts that mate on a curved face have facets of their own, which leave slivers of void between
// them. Void counts as such where a convex face looks at a concave one, from no farther than the
// facets fall short of their true surfaces.
#include "heat/geometry/mesh.h"
#include "heat/scene/scene.h"
#include "heat/solver/field.h"

// A wider sliver takes too much from the volumes of the particles beside it.
static constexpr double WIDEST = 0.1;

// Of the solid, where a piece bounds it.
typedef struct bank {
    ncell_vector normal; // either way
    double shortfall;
    bool concave;
} bank;

static bank bank_of(const ncell_piece *piece, ncell_bend bend, bool round) {
    const bool hole = piece->conductivity == 0;
    return (bank){.shortfall = hole ? bend.in : bend.out,
                  .concave = hole ? round || bend.out > 0 : bend.in > 0};
}

static bank bank_at(const ncell_piece *piece, ncell_segment segment, double t) {
    const ncell_shape *shape = &piece->shape;
    if (shape->mesh) {
        segment.from = ncell_minus(segment.from, shape->start);
        const ncell_hit hit = ncell_mesh_hit(shape->mesh, segment, t);
        bank b = bank_of(piece, hit.bend, false);
        b.normal = hit.normal;
        return b;
    }
    const ncell_vector normal = ncell_shape_normal(shape, segment, t);
    bank b = bank_of(piece, (ncell_bend){},
                     shape->kind != NEARCELL_BOX && fabs(ncell_dot(normal, shape->axis)) < 0.5);
    b.normal = normal;
    return b;
}

double ncell_widest_sliver(const ncell_solid *solid) {
    double shortfall = 0;
    bool concave = false;
    for (const ncell_piece *p = solid->pieces; p < solid->pieces + solid->count; p++) {
        const ncell_mesh *mesh = p->shape.mesh;
        const bank b =
            bank_of(p, mesh ? mesh->most_bend : (ncell_bend){}, !mesh && p->shape.radius > 0);
        shortfall = ncell_most(shortfall, b.shortfall);
        concave = concave || b.concave;
    }
    return concave && shortfall > 0 ? 2 * shortfall + solid->hair : 0;
}

typedef struct sliver {
    const ncell_piece *beyond; // NULL if there is no sliver
    double end;
} sliver;

// For a segment that enters void at `t`, through the surface of `bound`.
static sliver sliver_from(const ncell_solid *solid, ncell_segment segment, double t,
                          const ncell_piece *bound, double widest) {
    const double facing = 0.8;
    const sliver none = {nullptr, t};
    const ncell_piece *far_bound = nullptr;
    sliver s = none;
    while (s.end < 1 && !s.beyond) {
        const ncell_leg leg = ncell_next_leg(solid, segment, s.end);
        far_bound = leg.piece ? far_bound : leg.bound;
        s = (sliver){leg.piece, leg.piece ? s.end : leg.end};
    }
    if (!s.beyond || !bound || !far_bound) {
        return none;
    }
    const bank near = bank_at(bound, segment, t);
    const bank far = bank_at(far_bound, segment, s.end);
    const double width = (s.end - t) * ncell_least(fabs(ncell_dot(near.normal, segment.step)),
                                                   fabs(ncell_dot(far.normal, segment.step)));
    const double explained = near.shortfall * far.concave + far.shortfall * near.concave;
    return explained > 0 && width <= ncell_least(explained + solid->hair, widest) &&
                   fabs(ncell_dot(near.normal, far.normal)) > facing
               ? s
               : none;
}

double ncell_skip_sliver(const ncell_solid *solid, ncell_segment segment, double t,
                         const ncell_piece *bound) {
    return solid->sliver > 0 && bound ? sliver_from(solid, segment, t, bound, WIDEST).end : t;
}

static const ncell_piece *look_across(const ncell_solid *solid, ncell_vector position,
                                      ncell_vector normal, double widest) {
    const double reach = 1.25 * ncell_least(solid->sliver, widest) + 2 * solid->hair;
    const ncell_segment ray = {ncell_along(position, -solid->hair, normal),
                               ncell_times(reach, normal)};
    if (!ncell_piece_at(solid, ncell_plus(ray.from, ray.step))) {
        return nullptr;
    }
    const ncell_piece *bound = nullptr;
    for (double t = 0; t < 1;) {
        const ncell_leg leg = ncell_next_leg(solid, ray, t);
        if (!leg.piece) {
            return sliver_from(solid, ray, t, bound, widest).beyond;
        }
        bound = leg.bound;
        t = leg.end;
    }
    return nullptr;
}

const ncell_piece *ncell_across_sliver(const ncell_solid *solid, ncell_vector position,
                                       ncell_vector normal) {
    return solid->sliver > 0 ? look_across(solid, position, normal, WIDEST) : nullptr;
}

// The slivers that are too wide to close.
typedef struct gape {
    const ncell_solid *solid;
    double area;
    ncell_vector where;
    int bodies[2];
} gape;

static nearcell_status add_gape(void *context, const ncell_patch *patch) {
    gape *g = context;
    const ncell_piece *beyond = look_across(g->solid, patch->position, patch->normal, 6 * WIDEST);
    if (beyond) {
        *g = (gape){g->solid, g->area + patch->area, patch->position, {patch->body, beyond->body}};
    }
    return NEARCELL_OK;
}

nearcell_status ncell_check_slivers(const ncell_scene *scene) {
    const double negligible = 2; // a cell's face, on each bank
    gape g = {&scene->solid};
    NCELL_TRY(g.solid->sliver > WIDEST ? ncell_visit_patches(g.solid, 1, add_gape, &g)
                                       : NEARCELL_OK);
    if (g.area <= negligible) {
        return NEARCELL_OK;
    }
    const ncell_vector at = ncell_formula_position(&scene->lattice, g.where);
    return NCELL_REFUSE(
        scene->error, ncell_body_title(scene->model, g.bodies[0]),
        " seems to mate with %.100s on a curved face at (%.4g, %.4g, %.4g), but the facets leave "
        "gaps of over %.2g there; export finer facets, or overlap the parts if they touch",
        g.bodies[0] == g.bodies[1] ? "another of its shells"
                                   : ncell_body_name(scene->model, g.bodies[1]).text,
        at.at[0], at.at[1], at.at[2], WIDEST * scene->lattice.spacing);
}
