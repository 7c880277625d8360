// Heat that enters particles from outside: through a boundary, or from a source.
#ifndef NCELL_HEAT_SOLVER_EXCHANGE_H
#define NCELL_HEAT_SOLVER_EXCHANGE_H

#include "heat/solver/field.h"
#include "heat/solver/law.h"
#include "heat/solver/matrix.h"

enum {
    NCELL_FLUX,    // or a source's power
    NCELL_AMBIENT, // or the fixed temperature
    NCELL_COEFFICIENT,
    NCELL_EMISSIVITY,
    NCELL_SURROUNDINGS,
    // The mean of a product is not that of its factors. So where they vary in time, these are
    // followed too: the coefficient times the ambient, and the emissivity times the fourth power.
    NCELL_GAIN,
    NCELL_GLOW,
    NCELL_FIELDS
};

// An exchange has a *port* with each particle that it serves, in the order of their slots. At
// an edge, one particle may have several.
typedef struct ncell_exchange {
    ncell_title title;
    const nearcell_team *team;
    bool fixed, radiates;
    bool lit;      // the model has beams
    bool implicit; // it takes what the user's boundaries leave, which may be nothing
    double to_kelvin;
    ncell_field fields[NCELL_FIELDS];

    int32_t count;
    int32_t *slot;
    double *measure;      // area or volume; for a total power, the share of it
    double *resistance;   // to the surface, in K m^2/W; NULL for a source
    ncell_vector *foot;   // on the surface, in spacings; NULL for a source
    ncell_vector *normal; // outward, and shorter where the surface bends; only with beams
    int32_t *chunk_start; // the first port of each chunk of particles, and then the count
    double *chunk_watts;
    double *light;           // W/m^2 from beams; only if it is lit
    double beamed;           // for the source of a beam, which has no ports: its watts
    const ncell_law *laws;   // NULL if no conductivity changes
    const int16_t *material; // of each slot
} ncell_exchange;

NCELL_SHARED double ncell_fourth_power(double x) { return x * x * (x * x); }

// The exchange must stay where it is.
void ncell_set_boundary(const nearcell_heat_model *model, int boundary, ncell_exchange *exchange);
ncell_exchange ncell_source_exchange(const nearcell_heat_model *model, int source);

// Allocates `count` ports.
nearcell_status ncell_reserve_ports(ncell_exchange *exchange, bool on_surface);

// Once the ports are set.
nearcell_status ncell_index_ports(ncell_exchange *exchange, int32_t particle_count);
void ncell_free_exchange(ncell_exchange *exchange);

// The first port with this slot or a later one.
int32_t ncell_first_port(const ncell_exchange *exchange, int32_t slot);

// Sets the fields that ignore time. A pattern of flux or power was set with the ports.
nearcell_status ncell_fix_exchange(ncell_exchange *exchange, const ncell_lattice *lattice,
                                   const ncell_vector *positions, nearcell_error *error);

// Sets the courses of the other fields, as in ncell_follow, and then their values.
// It meets if a field varies in both space and time.
nearcell_status ncell_sample_exchange(ncell_exchange *exchange, const ncell_lattice *lattice,
                                      const ncell_vector *positions, ncell_period period,
                                      ncell_grain grain, nearcell_error *error);
void ncell_blend_exchange(ncell_exchange *exchange, ncell_blend powers, ncell_blend others);

// Their laws: intake.h and intake.c

// W/m^2 or W/m^3, inward, when the port's particle has this temperature.
double ncell_intake(const ncell_exchange *exchange, int32_t port, double temperature);

double ncell_surface_temperature(const ncell_exchange *exchange, int32_t port, double temperature);

// Adds a chunk's watts, times `scale`, to `flow`, which starts at that chunk. Notes their sum,
// less the light.
void ncell_exchange_chunk(const ncell_exchange *exchange, int32_t chunk, const double *temperatures,
                          double scale, double *flow);

// The W/K by which a boundary's port takes in less as its particle's potential rises.
double ncell_port_slope(const ncell_exchange *exchange, int32_t port, double temperature);

// Adds to each particle's total the most W/K that its ports can ever have, times `scale`.
void ncell_add_conductances(const ncell_exchange *exchange, double scale, double *totals);

#endif
