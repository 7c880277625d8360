// Finding walls, and summing the kernel over mirror images.
#include "heat/walls.h"

// Normals with a larger cosine count as one direction.
#define ALIGNED 0.7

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

// An image in a curved face fills more or less room than its particle.
static double magnification(const ncell_shape *shape, const ncell_face *face) {
    const double most = 3;
    const double ratio = (shape->radius + face->depth) / (shape->radius - face->depth);
    return face->bends ? pow(ncell_most(ncell_least(ratio, most), 0), face->bends) : 1;
}

static void consider(const ncell_solid *solid, const ncell_piece *piece, const ncell_face *face,
                     ncell_vector position, ncell_walls *walls) {
    const ncell_shape *shape = &piece->shape;
    const ncell_vector foot = ncell_along(position, face->depth, face->normal);
    if (fabs(ncell_shape_depth(shape, foot)) > NCELL_HAIR) {
        return;
    }
    const ncell_vector normal = ncell_times(face->depth < 0 ? -1 : 1, face->normal);
    const ncell_piece *within = ncell_piece_at(solid, ncell_along(foot, -NCELL_HAIR, normal));
    const ncell_piece *beyond = ncell_piece_at(solid, ncell_along(foot, NCELL_HAIR, normal));
    const double near = within ? within->conductivity : 0;
    const double far = beyond ? beyond->conductivity : 0;
    if (within && near != far) {
        // As in the method of images.
        const double weight = (near - far) / (near + far) * magnification(shape, face);
        ncell_add_wall(
            walls, solid->dim, normal,
            (ncell_wall){(float)fabs(face->depth), (float)weight, !beyond, (int16_t)piece->body});
    }
}

ncell_walls ncell_find_walls(const ncell_solid *solid, ncell_vector position, double reach) {
    ncell_walls walls = {0};
    for (ncell_nearby near = ncell_pieces_near(solid, position); near.begin < near.end;) {
        const ncell_piece *piece = &solid->pieces[*near.begin++];
        ncell_face faces[NCELL_MOST_FACES];
        const int count = ncell_shape_faces(&piece->shape, position, faces);
        for (int k = 0; k < count; k++) {
            if (fabs(faces[k].depth) < reach) {
                consider(solid, piece, &faces[k], position, &walls);
            }
        }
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
                weight *= wall->weight * (wall->exposed ? 1 : level);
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
