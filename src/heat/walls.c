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

// Adds the face of a piece, if anything changes there. `normal` points from the particle to it.
static void add_face(const ncell_solid *solid, const ncell_piece *piece, ncell_vector foot,
                     ncell_face face, double scale, ncell_walls *walls) {
    const ncell_piece *within = ncell_piece_at(solid, ncell_along(foot, -solid->hair, face.normal));
    const ncell_piece *beyond = ncell_piece_at(solid, ncell_along(foot, solid->hair, face.normal));
    if (!within) {
        return;
    }
    const double near = within->conductivity;
    const double far = beyond ? beyond->conductivity : 0;
    const double joint =
        beyond ? ncell_joint_resistance(&solid->joints, within->body, beyond->body) : 0;
    if (near != far || joint > 0) {
        // The image makes up what the link to its place has lost. With no joint, this is the method
        // of images.
        const double added = joint * near * far / ncell_most(face.depth, NCELL_HAIR);
        const double weight = (near - far + added) / (near + far + added);
        // Whole mirrors shift the drop across a joint by some 0.03 spacings of material, so they
        // come in only where that is a few millionths of it.
        const double sealed = joint * near / (joint * near + 1e4);
        ncell_add_wall(walls, solid->dim, face.normal,
                       (ncell_wall){(float)face.depth, (float)(weight * scale), !beyond,
                                    (int16_t)piece->body, (float)sealed});
    }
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
