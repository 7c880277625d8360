// Each link is multiplied by 1 + (a_i - a_j) . r + (b_i + b_j) r^2 / 2, which is the least change
// that can balance it. A few Jacobi sweeps, with Chebyshev's acceleration, find a and b: the
// imbalance changes sign from one particle to the next, so it need not be carried far.
#include "heat/links/balance.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

static constexpr float LEAST_FACTOR = 0.02F;
static constexpr float MOST_FACTOR = 8.0F;
// Keeps a particle whose links lie nearly in a plane from straining them.
static constexpr double DAMPING = 0.01;
// A particle that juts out cannot meet both conditions. This lets neighbours trade their second
// moments, and leaves the sum of those exact.
static constexpr float SHARING = 0.5F;

constexpr int MOMENTS = 4;
constexpr int LANES = 4;

typedef int32_t whole_quad __attribute__((vector_size(16)));

nearcell_status ncell_start_balance(const ncell_scene *scene, const ncell_links *const *rows,
                                    ncell_balance *balance) {
    const size_t slots = (size_t)scene->particles.count + 1;
    *balance = (ncell_balance){scene, rows, ldexp(1, 29 - ilogb(scene->reach)),
                               .kinds = calloc(slots, sizeof *balance->kinds),
                               .imbalances = calloc(slots, sizeof *balance->imbalances)};
    return balance->kinds && balance->imbalances ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

void ncell_free_balance(ncell_balance *balance) {
    free(balance->kinds);
    free(balance->imbalances);
    free(balance->number);
    free(balance->places);
    free(balance->factors);
    *balance = (ncell_balance){};
}

void ncell_weigh_row(ncell_balance *balance, int32_t slot, ncell_moments links, bool noted) {
    const double tolerance = 1e-5;
    const ncell_scene *scene = balance->scene;
    const double conductivity =
        ncell_conductivity(scene, slot) / scene->model->materials[0].conductivity;
    const double volume = scene->particles.volume[slot];
    const ncell_moments *opening = ncell_opening_of(&scene->openings, slot);
    double *sum = links.at;
    for (int m = 0; opening && m < MOMENTS; m++) {
        sum[m] += conductivity * opening->at[m];
    }
    sum[3] -= conductivity * scene->lattice.dim * volume;
    const double width = ncell_side(volume, scene->lattice.dim);
    if ((fabs(sum[0]) + fabs(sum[1]) + fabs(sum[2])) * width + fabs(sum[3]) >
        tolerance * volume * conductivity) {
        balance->kinds[slot] = noted ? NCELL_NOTED : NCELL_UNBALANCED;
        balance->imbalances[slot] =
            (ncell_quad){(float)sum[0], (float)sum[1], (float)sum[2], (float)sum[3]};
    }
}

// Links, one in each lane.
typedef struct bundle {
    ncell_quad moments[MOMENTS]; // for a weight of 1
    ncell_quad weight;           // the plain one; 0 if the link may not change
    ncell_quad change;           // the factor, less 1
    ncell_quad lead;             // b_i - b_j
} bundle;

NCELL_SPECIALISE void transpose(ncell_quad q[LANES]) {
    const ncell_quad a = {q[0][0], q[1][0], q[0][1], q[1][1]};
    const ncell_quad b = {q[2][0], q[3][0], q[2][1], q[3][1]};
    const ncell_quad c = {q[0][2], q[1][2], q[0][3], q[1][3]};
    const ncell_quad d = {q[2][2], q[3][2], q[2][3], q[3][3]};
    q[0] = (ncell_quad){a[0], a[1], b[0], b[1]};
    q[1] = (ncell_quad){a[2], a[3], b[2], b[3]};
    q[2] = (ncell_quad){c[0], c[1], d[0], d[1]};
    q[3] = (ncell_quad){c[2], c[3], d[2], d[3]};
}

static inline ncell_quad clamped(ncell_quad q, float low, float high) {
    const ncell_quad zero = {};
    const whole_quad under = q < low;
    const whole_quad over = q > high;
    return (ncell_quad)(((whole_quad)q & ~(under | over)) | ((whole_quad)(zero + low) & under) |
                        ((whole_quad)(zero + high) & over));
}

static inline float total(ncell_quad q) { return (q[0] + q[1]) + (q[2] + q[3]); }

typedef struct row_view {
    const ncell_link *links;
    const ncell_link_note *notes; // may be NULL
    int32_t count;
    const int32_t *numbers; // by offset
    const ncell_place *places;
    const ncell_quad *factors;
    ncell_place place;
    ncell_quad own;
    float tick;
} row_view;

static inline row_view view_of(const ncell_balance *b, int32_t slot) {
    const ncell_links *row = b->rows[slot];
    const void *notes = b->kinds[slot] == NCELL_NOTED ? row->items + row->count : nullptr;
    const int32_t own = b->number[slot];
    return (row_view){row->items, notes,          row->count,      b->number + slot,     b->places,
                      b->factors, b->places[own], b->factors[own], (float)(1 / b->ticks)};
}

// From link `first` on. Lanes past the row's end have no weight.
NCELL_SPECIALISE bundle bundle_at(const row_view *row, int32_t first, bool noted) {
    bundle b;
    float weights[LANES];
    ncell_quad theirs[LANES];
    int32_t others[LANES];
#pragma GCC unroll 4
    for (int lane = 0; lane < LANES; lane++) {
        const int32_t k = first + lane < row->count ? first + lane : first;
        const int32_t other = row->numbers[row->links[k].offset];
        ncell_place offset = row->places[other] - row->place;
        if (noted) {
            const uint32_t *shift = row->notes[k].shift;
            offset += (ncell_place){shift[0], shift[1], shift[2]};
        }
        b.moments[lane] = __builtin_convertvector((whole_quad)offset, ncell_quad) * row->tick;
        weights[lane] = noted ? row->notes[k].plain : row->links[k].weight;
        theirs[lane] = row->factors[other];
        others[lane] = other;
    }
    transpose(b.moments);
    transpose(theirs);
    const ncell_quad weight = {weights[0], weights[1], weights[2], weights[3]};
    const whole_quad numbers = {others[0], others[1], others[2], others[3]};
    const whole_quad loose = (numbers > 0) & ((whole_quad){0, 1, 2, 3} < row->count - first);
    const ncell_quad *r = b.moments;
    const ncell_quad own = row->own;
    b.moments[3] = (r[0] * r[0] + r[1] * r[1] + r[2] * r[2]) * 0.5F;
    const ncell_quad change = ((own[0] - theirs[0]) * r[0] + (own[1] - theirs[1]) * r[1]) +
                              ((own[2] - theirs[2]) * r[2] + (own[3] + theirs[3]) * r[3]);
    b.change = (ncell_quad)((whole_quad)clamped(change, LEAST_FACTOR - 1, MOST_FACTOR - 1) & loose);
    b.weight = (ncell_quad)((whole_quad)weight & loose);
    b.lead = own[3] - theirs[3];
    return b;
}

// How a particle's imbalance answers to its own factors, as a Cholesky factor by rows, with the
// diagonal inverted.
typedef struct stiffness {
    float lower[MOMENTS * (MOMENTS + 1) / 2];
} stiffness;

static stiffness factorise(double matrix[MOMENTS][MOMENTS]) {
    const double trace = matrix[0][0] + matrix[1][1] + matrix[2][2];
    matrix[3][3] *= 1 + (double)SHARING;
    stiffness s = {};
    float *next = s.lower;
    for (int i = 0; i < MOMENTS && trace > 0 && matrix[3][3] > 0; i++) {
        matrix[i][i] += DAMPING * (i < 3 ? trace / 3 : matrix[i][i]);
        for (int j = 0; j <= i; j++) {
            double rest = matrix[i][j];
            for (int k = 0; k < j; k++) {
                rest -= matrix[i][k] * matrix[j][k];
            }
            matrix[i][j] = j < i ? rest * matrix[j][j] : 1 / sqrt(rest);
            *next++ = (float)matrix[i][j];
        }
    }
    return s;
}

static inline ncell_quad solve(const stiffness *s, ncell_quad imbalance) {
    const float *l = s->lower;
    const float y0 = imbalance[0] * l[0];
    const float y1 = (imbalance[1] - l[1] * y0) * l[2];
    const float y2 = (imbalance[2] - l[3] * y0 - l[4] * y1) * l[5];
    const float x3 = (imbalance[3] - l[6] * y0 - l[7] * y1 - l[8] * y2) * l[9] * l[9];
    const float x2 = (y2 - l[8] * x3) * l[5];
    const float x1 = (y1 - l[7] * x3 - l[4] * x2) * l[2];
    return (ncell_quad){(y0 - l[6] * x3 - l[3] * x2 - l[1] * x1) * l[0], x1, x2, x3};
}

static stiffness stiffness_of(const row_view *row) {
    ncell_quad sums[MOMENTS][MOMENTS] = {};
    for (int32_t first = 0; first < row->count; first += LANES) {
        const bundle b = bundle_at(row, first, row->notes);
#pragma GCC unroll 4
        for (int i = 0; i < MOMENTS; i++) {
            for (int j = 0; j <= i; j++) {
                sums[i][j] += b.weight * b.moments[i] * b.moments[j];
            }
        }
    }
    double matrix[MOMENTS][MOMENTS];
    for (int i = 0; i < MOMENTS; i++) {
        for (int j = 0; j <= i; j++) {
            matrix[i][j] = total(sums[i][j]);
        }
    }
    return factorise(matrix);
}

// What the factors have added to the imbalance.
NCELL_SPECIALISE ncell_quad effect_on(const row_view *row, bool noted) {
    ncell_quad sums[MOMENTS] = {};
    for (int32_t first = 0; first < row->count; first += LANES) {
        const bundle b = bundle_at(row, first, noted);
        const ncell_quad gain = b.weight * b.change;
        sums[0] += gain * b.moments[0];
        sums[1] += gain * b.moments[1];
        sums[2] += gain * b.moments[2];
        sums[3] += (gain + SHARING * b.weight * b.moments[3] * b.lead) * b.moments[3];
    }
    return (ncell_quad){total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3])};
}

typedef struct sweep {
    const ncell_balance *balance;
    ncell_fringe fringe;
    stiffness *stiffnesses;
    ncell_quad *next; // holds the factors of the sweep before the last
    float step, momentum;
    bool first;
} sweep;

static nearcell_status sweep_rows(void *context, ncell_task task) {
    const sweep *s = context;
    const ncell_balance *b = s->balance;
    for (int32_t slot = (int32_t)task.begin; slot < task.end; slot++) {
        const int32_t own = b->number[slot];
        if (own == 0 || !ncell_is_own(b->scene, slot)) {
            continue;
        }
        const row_view row = view_of(b, slot);
        ncell_quad imbalance = b->imbalances[slot];
        if (s->first) {
            s->stiffnesses[own] = stiffness_of(&row);
        } else {
            imbalance += row.notes ? effect_on(&row, true) : effect_on(&row, false);
        }
        s->next[own] = row.own + s->momentum * (row.own - s->next[own]) -
                       s->step * solve(&s->stiffnesses[own], imbalance);
    }
    return NEARCELL_OK;
}

// The eigenvalues of a sweep lie between 0 and 2, and more sweeps reach lower ones.
static void run_sweeps(ncell_balance *b, sweep *s, int sweeps, int threads) {
    const double slowest = 1.0 / sweeps;
    const double middle = 1 + slowest / 2;
    const double spread = 1 - slowest / 2;
    double ratio = spread / middle;
    for (int k = 0; k < sweeps; k++) {
        const double before = ratio;
        s->first = k == 0;
        ratio = s->first ? ratio : 1 / (2 * middle / spread - before);
        s->step = (float)(s->first ? 1 / middle : 2 * ratio / spread);
        s->momentum = (float)(s->first ? 0 : ratio * before);
        ncell_parallel_for(threads, b->scene->particles.count, 16 * threads, sweep_rows, s);
        ncell_quad *const latest = s->next;
        s->next = b->factors;
        b->factors = latest;
        ncell_refresh(&s->fringe, latest, sizeof *latest);
    }
}

// Returns how many sweeps they need. The bulk of a 3D cloud settles far sooner than a surface does.
static int number_particles(ncell_balance *b) {
    const int least = 4;
    const int most = 16;
    const ncell_scene *scene = b->scene;
    double sums[2] = {}; // of the unbalanced, and those of them on the surface
    b->places[0] = (ncell_place){};
    for (int32_t slot = 0, count = 0; slot < scene->particles.count; slot++) {
        b->number[slot] = b->kinds[slot] == NCELL_BALANCED ? 0 : ++count;
        if (b->number[slot]) {
            const double *at = scene->particles.position[slot].at;
            b->places[count] =
                (ncell_place){ncell_ticks(b, at[0]), ncell_ticks(b, at[1]), ncell_ticks(b, at[2])};
            sums[0] += ncell_is_own(scene, slot);
            sums[1] += ncell_opening_of(&scene->openings, slot) != nullptr;
        }
    }
    ncell_sum_over(scene->model->team, sums, 2);
    return scene->lattice.dim < 3 || !scene->has_clouds
               ? most
               : (int)ncell_least(ncell_most(28 * sums[1] / sums[0], least), most);
}

static ncell_quad *zeros(int64_t count) {
    ncell_quad *array = ncell_allocate(count, sizeof *array);
    return array ? memset(array, 0, (size_t)count * sizeof *array) : nullptr;
}

nearcell_status ncell_find_factors(ncell_balance *b, int threads) {
    const int32_t slots = b->scene->particles.count;
    NCELL_TRY(ncell_refresh_window(b->scene, b->kinds, sizeof *b->kinds));
    for (int32_t slot = 0; slot < slots; slot++) {
        b->kinds[slot] = ncell_seat_of(b->scene, slot) < 0 ? NCELL_BALANCED : b->kinds[slot];
        b->count += b->kinds[slot] != NCELL_BALANCED;
    }
    const nearcell_team *team = b->scene->model->team;
    double most = b->count;
    NCELL_TRY(ncell_meet_and_most(team, &most, 1, b->scene->error));
    if (most == 0) {
        return NEARCELL_OK;
    }
    const int64_t numbers = (int64_t)b->count + 1;
    b->number = ncell_allocate(slots, sizeof *b->number);
    b->places = ncell_allocate(numbers, sizeof *b->places);
    b->factors = zeros(numbers);
    sweep s = {b, .stiffnesses = ncell_allocate(numbers, sizeof *s.stiffnesses),
               .next = zeros(numbers)};
    nearcell_status status = b->number && b->places && b->factors && s.stiffnesses && s.next
                                 ? ncell_meet(team, b->scene->error)
                                 : NEARCELL_OUT_OF_MEMORY;
    if (status == NEARCELL_OK) {
        const int sweeps = number_particles(b);
        status = ncell_open_scene_fringe(b->scene, b->number, 0, sizeof *b->factors, &s.fringe);
        run_sweeps(b, &s, status == NEARCELL_OK ? sweeps : 0, threads);
    }
    ncell_free_fringe(&s.fringe);
    free(s.stiffnesses);
    free(s.next);
    return status;
}

void ncell_balance_row(const ncell_balance *balance, int32_t slot, ncell_links *balanced) {
    const row_view row = view_of(balance, slot);
    balanced->count = row.count;
    for (int32_t first = 0; first < row.count; first += LANES) {
        const ncell_quad factors = 1 + bundle_at(&row, first, row.notes).change;
        for (int32_t k = first; k < first + LANES && k < row.count; k++) {
            balanced->items[k] =
                (ncell_link){row.links[k].offset, factors[k - first] * row.links[k].weight};
        }
    }
}
