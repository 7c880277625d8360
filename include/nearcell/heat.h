// Heat conduction by SPH: a solver for solids, and dT/dt for particles that move.
// docs/heat-model.md gives the equations. Units are SI. A 2D model stands for a slice one metre
// deep, and a 1D model for a column of one square metre.
//
// In every struct here, a field left at zero takes its default.
#ifndef NEARCELL_HEAT_H
#define NEARCELL_HEAT_H

#include "nearcell/search.h"
#include "nearcell/team.h"

// The most materials, bodies, contacts, boundaries, sources or probes in a model.
#define NEARCELL_MAX_ITEMS 4096

#ifdef __cplusplus
extern "C" {
#endif

// Both reach to 2h.
typedef enum nearcell_kernel { NEARCELL_CUBIC_SPLINE = 0, NEARCELL_WENDLAND_C2 } nearcell_kernel;

typedef struct nearcell_heat_options {
    nearcell_kernel kernel;
    bool uncorrected; // the textbook operator, with no correction for the lattice or for walls
    int threads;      // the most to use; 0 takes OpenMP's setting
    nearcell_progress progress;
} nearcell_heat_options;

// ---- Particles that move ----

// A number for each particle: the one at `first`, and the next every `stride` bytes, in the
// points' precision. If `first` is NULL, every particle has `constant`.
typedef struct nearcell_property {
    const void *first;
    ptrdiff_t stride;
    double constant;
} nearcell_property;

typedef struct nearcell_particles {
    nearcell_points points;
    nearcell_property mass, density, specific_heat, conductivity, smoothing_length, temperature;
    const nearcell_box *box; // periodic, as in a search; NULL for open space
} nearcell_particles;

// Searches afresh, and writes each particle's dT/dt to the caller's `rates`. Free surfaces are
// insulated. `options` may be NULL.
NEARCELL_API nearcell_status nearcell_heat_rates(nearcell_search *search,
                                                 const nearcell_particles *particles,
                                                 const nearcell_heat_options *options,
                                                 double *rates, nearcell_error *error);

// ---- A model of solids ----

// A constant, or a function of position and time. The function runs on the calling thread only,
// and its context must outlive the solver.
typedef struct nearcell_value {
    double constant; // if there is no function
    double (*function)(void *context, const double position[3], double time);
    void *context;
    bool ignores_position, ignores_time; // promises that spare calls
    // The longest time between calls, for pulses. By default it is half the stable step, and for a
    // value that ignores position, at most 1e-5 of the time that is advanced to.
    double resolution;
} nearcell_value;

// How messages refer to an item. Either may be NULL.
typedef struct nearcell_label {
    const char *name;
    const char *place; // where it was defined, such as "case.yaml:12"
} nearcell_label;

// A property that changes with temperature, in the model's unit: a table, or else a function.
typedef struct nearcell_curve {
    // Straight between rows, and level beyond the ends. Temperatures rise; a repeat makes a jump.
    const double *temperatures, *values;
    int count;
    // Tabulated once, on the calling thread, outward from the body's first temperature for as far
    // as it stays positive. A particle that goes beyond that is an error.
    double (*function)(void *context, double temperature);
    void *context;
} nearcell_curve;

typedef struct nearcell_material {
    nearcell_label label;
    double density;                                         // kg/m^3
    double specific_heat;                                   // J/(kg K)
    double conductivity;                                    // W/(m K)
    nearcell_curve specific_heat_curve, conductivity_curve; // in place of those two
    double latent_heat;       // J/kg, taken up evenly between these temperatures,
    double solidus, liquidus; // which may be equal. A particle that starts at just that is solid.
} nearcell_material;

// A closed surface. It may have several shells, which may touch, overlap or be cavities.
typedef struct nearcell_mesh {
    const double *corners; // 9 for each triangle: x, y and z of each corner
    int64_t count;         // of triangles
} nearcell_mesh;

typedef enum nearcell_shape_kind {
    NEARCELL_NO_SHAPE = 0,
    NEARCELL_BOX,      // from corner `start` to corner `end`
    NEARCELL_SPHERE,   // about `start`; a disc in 2D
    NEARCELL_CYLINDER, // about the axis from `start` to `end`; only in 3D
    NEARCELL_MESH      // what `mesh` encloses; only in 3D
} nearcell_shape_kind;

typedef struct nearcell_shape {
    nearcell_shape_kind kind;
    double start[3], end[3], radius;
    nearcell_mesh mesh;
} nearcell_shape;

// The caller's own particles. Each array has an element for each point, or is NULL.
typedef struct nearcell_cloud {
    nearcell_points points;
    const double *mass;             // NULL: each fills a cell of the model's spacing
    const double *smoothing_length; // NULL: from the spacing, or without one, from the volume
    const double *temperature;      // NULL: the body's
    const int32_t *material;        // NULL: the body's

    // In a team, each rank may give just some of the points: its k-th is number first + k * step
    // of `total`. By default it has them all. A step of 0 stands for 1.
    int64_t first, step, total;
} nearcell_cloud;

// A shape to fill with particles, or a cloud. Where filled shapes overlap, the later one holds.
typedef struct nearcell_body {
    nearcell_label label;
    nearcell_shape shape;        // with a cloud, its true surface, if that is known
    const nearcell_cloud *cloud; // may be NULL
    bool hole;                   // the shape is cut out of the bodies before it
    int32_t material;            // an index into the model's materials
    nearcell_value temperature;  // at time 0
} nearcell_body;

// A resistance where two bodies touch. Without one, their contact is perfect.
typedef struct nearcell_contact {
    nearcell_label label;
    const nearcell_body *bodies[2]; // two of the model's
    double resistance;              // K m^2/W
} nearcell_contact;

enum {
    NEARCELL_XMIN = 1,
    NEARCELL_XMAX = 2,
    NEARCELL_YMIN = 4,
    NEARCELL_YMAX = 8,
    NEARCELL_ZMIN = 16,
    NEARCELL_ZMAX = 32
};

// A part of the exposed surface. A point of it belongs to the first boundary whose `body`, `faces`
// and `where` all hold. One with no faces, where or hole takes what the others leave. What no
// boundary takes is insulated.
typedef struct nearcell_boundary {
    nearcell_label label;
    const nearcell_body *body; // one of the model's, which may be a hole; NULL for any
    unsigned faces;            // a sum of NEARCELL_XMIN and so on: the outermost flat faces
    nearcell_value where;      // with a function: the points at which it is not 0

    bool fixed; // held at `temperature`; otherwise the other three add up
    nearcell_value temperature;
    nearcell_value flux;                     // W/m^2, inward
    nearcell_value coefficient, ambient;     // convection: W/(m^2 K), and the fluid's temperature
    nearcell_value emissivity, surroundings; // radiation: 0 to 1, and the temperature it faces
} nearcell_boundary;

typedef struct nearcell_waypoint {
    double time, position[3];
} nearcell_waypoint;

// A Gaussian beam, which heats the first surface in its way.
typedef struct nearcell_beam {
    double sigma;        // m; the flux falls as exp(-r^2 / (2 sigma^2))
    double direction[3]; // of its travel; by default, down the model's last axis
    // A point on its axis. It goes straight from each waypoint to the next, and the beam is off
    // before the first and after the last. A repeated time makes a jump.
    const nearcell_waypoint *path;
    int waypoint_count;       // 0, or 2 or more
    nearcell_value center[3]; // with no path: constants, or functions of time
    // By default the bodies take all its power, and it is an error if its axis misses them. With
    // this, what passes them by is lost, as for a track that runs off an edge.
    bool spills;
} nearcell_beam;

// Heat released within bodies, or brought by a beam. Sources that overlap add up.
typedef struct nearcell_source {
    nearcell_label label;
    const nearcell_body *body; // as for a boundary
    nearcell_value where;
    nearcell_value power;      // W/m^3
    bool total;                // `power` is in W, spread evenly
    const nearcell_beam *beam; // `power` is the W absorbed from it; it has no `body` or `where`
} nearcell_source;

typedef struct nearcell_probe {
    nearcell_label label;
    double position[3]; // in a body, or on its surface
} nearcell_probe;

// Axes along which the model repeats. Shapes and probes that stick out of a range are wrapped into
// it, and a cloud's points must lie within it. If any shape is filled, a period must be a whole
// number of spacings.
typedef struct nearcell_periodic {
    bool axes[3];
    double low[3], high[3]; // the ranges; if both are 0, the extent of the bodies' shapes
    const char *place;      // as in a label
} nearcell_periodic;

typedef enum nearcell_method {
    NEARCELL_DEFAULT_METHOD = 0, // Euler if a step is given, and otherwise RKL2
    NEARCELL_EULER,
    NEARCELL_RKL2
} nearcell_method;

typedef struct nearcell_heat_model {
    int dim;          // 1, 2 or 3
    double spacing;   // between particles; may be 0 if all bodies are clouds with masses
    double smoothing; // h in spacings, 0.8 to 3; the default is 1.2
    nearcell_method method;
    double step; // fixed steps, of at most this; by default they are chosen
    // The error allowed, over the range of temperatures. For an RKL2 step the default falls from
    // 1e-5 to 1e-7 as the spacing gets finer; for the steady state it is 1e-9.
    double tolerance;
    bool kelvin; // temperatures are Celsius unless this is set
    nearcell_heat_options options;

    const nearcell_material *materials;
    const nearcell_body *bodies;
    const nearcell_contact *contacts;
    const nearcell_boundary *boundaries;
    const nearcell_source *sources;
    const nearcell_probe *probes;
    int material_count, body_count, contact_count, boundary_count, source_count, probe_count;

    const char *spacing_place, *step_place; // as in a label
    nearcell_periodic periodic;
    // Where time steps are taken: "cpu", the default, or "cuda", or "cuda:N" for GPU number N.
    const char *device;
    // The ranks that share the work, or NULL. It must outlive the solver. They all give the same
    // model, and make the same calls, but for nearcell_heat_now, _read and _clock_of.
    const nearcell_team *team;
} nearcell_heat_model;

// ---- The solver ----

typedef struct nearcell_heat nearcell_heat;

// The solver owns this and its arrays, and brings them up to date whenever it advances.
typedef struct nearcell_heat_state {
    int64_t particle_count;
    int64_t own_count;         // of this rank, which are those that it reads and restores
    const nearcell_team *team; // NULL if there is just one rank
    double spacing;
    double reach;           // of the longest link: 2h
    double low[3], high[3]; // a box around the bodies; on a periodic axis, its range
    double step;            // the longest that the next may be
    double stable_step;     // the longest Euler step that cannot overshoot

    const int64_t *body_particles; // [body_count]; particles are numbered body by body
    const double *body_volume;     // [body_count]
    const double *boundary_area;   // [boundary_count + 1]; the last is what no boundary took
    const double *source_volume;   // [source_count]; 0 for a beam

    double time;
    int64_t steps;
    int64_t sweeps; // over all the links: the stages of steps, or the steady state's iterations
    double coldest, mean, hottest; // of the particles; the mean is by heat capacity
    double molten;                 // the volume that is liquid
    double stored;                 // J, from a temperature of 0 at the first specific heat
    double supplied;               // J that boundaries and sources have put in since time 0
    const double *watts;           // [boundary_count + source_count], inward, at this time
    const double *probes;          // [probe_count] temperatures
} nearcell_heat_state;

// Checks the model, places the particles and links them. Of the model, only the contexts of its
// functions are used afterwards.
NEARCELL_API nearcell_status nearcell_heat_create(const nearcell_heat_model *model,
                                                  nearcell_heat **heat, nearcell_error *error);
NEARCELL_API void nearcell_heat_destroy(nearcell_heat *heat);

// Steps to exactly `time`. If it is cancelled, it stays at the last whole step, and can go on.
// If a GPU fails, it stays as it was before the call. `progress` may be NULL.
NEARCELL_API nearcell_status nearcell_heat_advance(nearcell_heat *heat, double time,
                                                   const nearcell_progress *progress,
                                                   nearcell_error *error);

// Finds the steady state for the boundaries and sources as they are at the solver's time, starting
// from its temperatures. If it fails or is cancelled, those stay as they were. A solver on a GPU
// refuses.
NEARCELL_API nearcell_status nearcell_heat_steady(nearcell_heat *heat,
                                                  const nearcell_progress *progress,
                                                  nearcell_error *error);

NEARCELL_API const nearcell_heat_state *nearcell_heat_now(const nearcell_heat *heat);

typedef enum nearcell_heat_field {
    NEARCELL_POSITION,        // 3 doubles a particle, 0 on unused axes
    NEARCELL_TEMPERATURE,     // a double
    NEARCELL_VOLUME,          // a double
    NEARCELL_HEAT_FLUX,       // 3 doubles, in W/m^2
    NEARCELL_MATERIAL,        // an int32_t
    NEARCELL_LIQUID_FRACTION, // a double
    NEARCELL_ENTHALPY,        // a double, over the first specific heat, and so in degrees
    NEARCELL_NUMBER           // an int64_t: its place among the particles of all ranks; these rise
} nearcell_heat_field;

// Copies a field of `count` particles, from this rank's `first`. A cloud keeps its order.
NEARCELL_API nearcell_status nearcell_heat_read(const nearcell_heat *heat,
                                                nearcell_heat_field field, int64_t first,
                                                int64_t count, void *values, nearcell_error *error);

// With NEARCELL_ENTHALPY, all that a solver needs to go on from where another stood, bit for bit.
typedef struct nearcell_heat_clock {
    double time;
    int64_t steps, sweeps;
    double next_step;
    double supplied[2];     // J, and the rounding error of that sum
    double lowest, highest; // enthalpy so far, which sets the scale of the tolerance
} nearcell_heat_clock;

NEARCELL_API nearcell_heat_clock nearcell_heat_clock_of(const nearcell_heat *heat);

// `heat` must have been made from the same model. If this fails, it stays as it was.
NEARCELL_API nearcell_status nearcell_heat_restore(nearcell_heat *heat,
                                                   const nearcell_heat_clock *clock,
                                                   const double *enthalpy, nearcell_error *error);

#ifdef __cplusplus
}
#endif
#endif
