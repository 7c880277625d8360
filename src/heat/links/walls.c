// Finding walls, and summing the kernel over mirror images.
#include "heat/links/walls.h"
#include "heat/geometry/mesh.h"

// Normals with a larger cosine count as one direction.
static constexpr double ALIGNED = 0.7;

void ncell_add_wall(ncell_walls *walls, int dim, ncell_vector normal, ncell_wall wall) {
    for (int k = 0; k < walls->count; k++) {
        const double cosine = ncell_dot(normal, ncell_wall_normal(&walls->slabs[k], 0));
        if (fabs(cosine) > ALIGNED) {
            ncell_wall *side = &walls->slabs[k].sides[cosine < 0];
            *side = wall.depth < side->depth ? wall : *side;
            return;
        }
    }
    if (walls->count < dim) {
        walls->slabs[walls->count++] =
            (ncell_slab){{(float)normal.at[0], (float)normal.at[1], (float)normal.at[2]},
                         {wall, {.depth = INFINITY}}};
    }
}

// The image makes up what the link to its place has lost. With no joint, this is the method of
// images.
void ncell_join_wall(ncell_wall *wall, double near, double far, double joint) {
    const double added = joint * near * far / ncell_most(wall->depth, NCELL_HAIR);
    wall->weight = (float)(wall->weight * (near - far + added) / (near + far + added));
    wall->exposed = false;
    // Whole mirrors shift the drop across a joint by some 0.03 spacings of material, so they come
    // in only where that is a few millionths of it.
    wall->sealed = (float)(joint * near / (joint * near + 1e4));
}

// An image in a curved face fills more or less room than its particle.
static double magnification(const ncell_shape *shape, const ncell_face *face) {
    const double most = 3;
    const double ratio = (shape->radius + face->depth) / (shape->radius - face->depth);
    return face->bends ? pow(ncell_most(ncell_least(ratio, most), 0), face->bends) : 1;
}

// Adds the face of a piece, if anything changes there. Its normal points away from the particle.
static bool add_face(const ncell_solid *solid, const ncell_piece *piece, ncell_vector foot,
                     ncell_face face, double scale, ncell_walls *walls) {
    const ncell_piece *within = ncell_piece_at(solid, ncell_along(foot, -solid->hair, face.normal));
    const ncell_piece *beyond = ncell_piece_at(solid, ncell_along(foot, solid->hair, face.normal));
    if (!within) {
        return false;
    }
    beyond = beyond ? beyond : ncell_across_sliver(solid, foot, face.normal);
    const double near = within->conductivity;
    const double far = beyond ? beyond->conductivity : 0;
    const double joint =
        beyond ? ncell_joint_resistance(&solid->joints, within->body, beyond->body) : 0;
    if (near != far || joint > 0) {
        ncell_wall wall = {(float)face.depth, (float)scale, true, (int16_t)piece->body};
        if (beyond) {
            ncell_join_wall(&wall, near, far, joint);
        }
        ncell_add_wall(walls, solid->dim, face.normal, wall);
    }
    return near != far || joint > 0;
}

static void consider(const ncell_solid *solid, const ncell_piece *piece, const ncell_face *face,
                     ncell_vector position, ncell_walls *walls) {
    const ncell_vector foot = ncell_along(position, face->depth, face->normal);
    if (fabs(ncell_shape_depth(&piece->shape, foot)) <= NCELL_HAIR) {
        const ncell_face facing = {ncell_times(face->depth < 0 ? -1 : 1, face->normal),
                                   fabs(face->depth), face->bends};
        add_face(solid, piece, foot, facing, magnification(&piece->shape, face), walls);
    }
}

constexpr int MOST_PROSPECTS = 32;

// The facets of a mesh that a position lies squarely beneath, from the nearest on.
typedef struct prospects {
    ncell_vector position;
    double reach;
    bool close;      // some link may cross the surface nearer to this end than to its other
    bool met, faced; // there is some facet; and one that the position is not behind
    int count;
    struct prospect {
        ncell_face face;
        double rank;
    } items[MOST_PROSPECTS + 1];
} prospects;

static void add_prospect(void *context, const ncell_facet *facet) {
    const double sliver = 0x1p-10;
    prospects *p = context;
    p->close = p->close || ncell_distance_to(facet->bounds, p->position) < 0.51 * p->reach;
    p->met = true;
    p->faced |= ncell_dot(p->position, facet->normal) > facet->heights.low - NCELL_HAIR;
    const double height = ncell_dot(ncell_minus(facet->centroid, p->position), facet->normal);
    if (facet->area < sliver || fabs(height) >= p->reach) {
        return;
    }
    // Outside a bend, the nearest point may lie between the facets.
    const double miss =
        ncell_distance_to(facet->bounds, ncell_along(p->position, height, facet->normal));
    if (miss > 0.02 + (facet->upright ? 0 : 0.25 * fabs(height))) {
        return;
    }
    const struct prospect item = {{ncell_times(height < 0 ? -1 : 1, facet->normal), fabs(height)},
                                  fabs(height) + miss};
    int place = p->count;
    for (; place > 0 && p->items[place - 1].rank > item.rank; place--) {
        p->items[place] = p->items[place - 1];
    }
    p->items[place] = item;
    p->count += p->count < MOST_PROSPECTS;
}

static bool has_nearer_wall(const ncell_walls *walls, ncell_face face) {
    for (int k = 0; k < walls->count; k++) {
        const double cosine = ncell_dot(face.normal, ncell_wall_normal(&walls->slabs[k], 0));
        if (fabs(cosine) > ALIGNED) {
            return walls->slabs[k].sides[cosine < 0].depth < face.depth + 0.25;
        }
    }
    return false;
}

typedef struct outlook {
    bool close; // links must be traced from here, even if there is no wall
    bool faced;
    int pieces; // that are in reach
} outlook;

static void consider_mesh(const ncell_solid *solid, const ncell_piece *piece, ncell_vector position,
                          double reach, ncell_walls *walls, outlook *seen) {
    const double leeway = 0.3; // between a facet's plane and its triangles
    const ncell_shape *shape = &piece->shape;
    prospects p;
    p.position = ncell_minus(position, shape->start);
    p.reach = reach;
    p.close = p.met = p.faced = false;
    p.count = 0;
    ncell_visit_facets(shape->mesh, ncell_region_about(p.position, reach), add_prospect, &p);
    ncell_walls own = {}; // the directions that this mesh has walled off
    for (int k = 0; k < p.count; k++) {
        ncell_face face = p.items[k].face;
        const ncell_segment probe = {ncell_along(p.position, face.depth - leeway, face.normal),
                                     ncell_times(2 * leeway, face.normal)};
        const ncell_hit hit = has_nearer_wall(&own, face) ? (ncell_hit){INFINITY}
                                                          : ncell_mesh_hit(shape->mesh, probe, 0.5);
        if (hit.t <= 1) {
            const ncell_vector foot =
                ncell_plus(ncell_along(probe.from, hit.t, probe.step), shape->start);
            const double height = ncell_dot(ncell_minus(foot, position), hit.normal);
            // From the surface itself, the wall is on the side of the void.
            const bool back =
                fabs(height) > solid->hair
                    ? height < 0
                    : !ncell_piece_at(solid, ncell_along(foot, -solid->hair, hit.normal));
            face =
                (ncell_face){ncell_times(back ? -1 : 1, hit.normal), ncell_quantise(fabs(height))};
            if (add_face(solid, piece, foot, face, 1, walls)) {
                ncell_add_wall(&own, 3, face.normal, (ncell_wall){.depth = (float)face.depth});
            }
        }
    }
    *seen = (outlook){seen->close || p.close, seen->faced || p.faced,
                      seen->pieces + (p.met || ncell_winding_at(shape->mesh, p.position))};
}

ncell_walls ncell_find_walls(const ncell_solid *solid, ncell_vector position, double reach) {
    ncell_walls walls = {};
    outlook seen = {};
    for (ncell_nearby near = ncell_pieces_near(solid, position); near.begin < near.end;) {
        const ncell_piece *piece = &solid->pieces[*near.begin++];
        if (piece->shape.mesh) {
            consider_mesh(solid, piece, position, reach, &walls, &seen);
            continue;
        }
        ncell_face faces[NCELL_MOST_FACES];
        const int count = ncell_shape_faces(&piece->shape, position, faces);
        bool in_reach = true;
        for (int k = 0; k < count; k++) {
            in_reach &= faces[k].depth > -reach;
            if (fabs(faces[k].depth) < reach) {
                consider(solid, piece, &faces[k], position, &walls);
            }
        }
        seen.pieces += in_reach;
    }
    walls.sheltered = seen.pieces == 1 && !seen.faced;
    if (seen.close && !walls.count) {
        ncell_add_wall(&walls, 1, ncell_axis_vector(0, 1), (ncell_wall){.depth = INFINITY});
    }
    return walls;
}

typedef struct hall {
    const ncell_walls *walls;
    const ncell_sight *sight;
    double limit; // the square of the kernel's reach
} hall;

// Adds up the images that slabs from `first` on make of an image at squared distance `square`.
static double sum_images(const hall *h, int first, double square) {
    const int most_bounces = 4 * NCELL_MOST_LAYERS;
    const ncell_sight *sight = h->sight;
    double sum = 0;
    for (int k = first; k < h->walls->count; k++) {
        const ncell_slab *slab = &h->walls->slabs[k];
        for (int side = 0; side < 2; side++) {
            const double ahead = ncell_dot(sight->offset, ncell_wall_normal(slab, side));
            // Links along an interface stand in for those that cross it, which the harmonic mean
            // has weakened or strengthened. Other mirror links would spoil conduction through it.
            const double level = sight->same_material * ncell_most(1 - fabs(ahead), 0);
            double shift = 0;
            double weight = 1;
            // A particle beyond the wall's plane is round a corner, and sees no image.
            for (int bounce = 0; bounce < most_bounces && ahead < slab->sides[side].depth;
                 bounce++) {
                const ncell_wall *wall = &slab->sides[(side + bounce) % 2];
                shift += 2 * (double)wall->depth;
                weight *= wall->weight * (wall->exposed ? 1 : level + (1 - level) * wall->sealed);
                const double farther = square + shift * (shift - 2 * ahead);
                if (!(farther < h->limit) || weight == 0) {
                    break;
                }
                sum += weight * (ncell_pair_slope(sight->kernel, sight->widths[0], sight->widths[1],
                                                  sqrt(farther)) +
                                 sum_images(h, k + 1, farther));
            }
        }
    }
    return sum;
}

double ncell_mirror_slope(const ncell_walls *walls, const ncell_sight *sight) {
    const double reach = 2 / ncell_least(sight->widths[0].inverse_h, sight->widths[1].inverse_h);
    return sum_images(&(hall){walls, sight, reach * reach}, 0,
                      ncell_dot(sight->offset, sight->offset));
}

double ncell_overreach(const ncell_walls *walls, ncell_vector offset) {
    double most = 0;
    for (int k = 0; k < 2 * walls->count; k++) {
        const ncell_slab *slab = &walls->slabs[k / 2];
        most = ncell_most(
            ncell_dot(offset, ncell_wall_normal(slab, k % 2)) - slab->sides[k % 2].depth, most);
    }
    return most;
}
