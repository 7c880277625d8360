// The heat that flows into each particle at given temperatures.
#include "heat/solver/solver.h"

nearcell_status ncell_allocate_values(const nearcell_heat *heat, ncell_values *values) {
    for (int k = 0; k < NCELL_MEASURES; k++) {
        values->as[k] =
            k == 0 || heat->varies ? ncell_new_values(heat->particles.held) : values->as[0];
        if (!values->as[k]) {
            ncell_free_values(values);
            return NEARCELL_OUT_OF_MEMORY;
        }
    }
    return NEARCELL_OK;
}

void ncell_free_values(ncell_values *values) {
    for (int k = NCELL_MEASURES - 1; k >= 0; k--) {
        ncell_delete_values(k == 0 || values->as[k] != values->as[0] ? values->as[k] : nullptr);
        values->as[k] = nullptr;
    }
}

// The bands are all found first, so that a wrong guess does not wait for a square root.
NCELL_SPECIALISE ncell_extremes complete(const nearcell_heat *heat, ncell_values values,
                                         int measure, ncell_rows rows) {
    const int16_t *material = heat->particles.material + rows.first;
    const double *given = values.as[measure] + rows.first;
    const ncell_band *bands[NCELL_CHUNK];
    for (int k = 0, hint = 0; k < rows.count; k++) {
        bands[k] = ncell_band_of(&heat->laws[material[k]], measure, given[k], &hint);
    }
    ncell_extremes extremes = ncell_no_extremes();
    for (int k = 0; k < rows.count; k++) {
        const ncell_band *band = bands[k];
        const ncell_warmth warmth = ncell_warmth_in(band, measure, given[k]);
        for (int other = 0; other < NCELL_MEASURES; other++) {
            if (other != measure) {
                values.as[other][rows.first + k] = warmth.as[other];
            }
        }
        ncell_note_extremes(&extremes, &heat->laws[material[k]], band, rows.first + k,
                            warmth.as[NCELL_DEGREES]);
    }
    return extremes;
}

void ncell_complete(const nearcell_heat *heat, const ncell_values *values, int measure,
                    ncell_rows rows) {
    heat->tallies[rows.chunk].extremes = !heat->varies ? ncell_no_extremes()
                                         : measure == NCELL_LEVEL
                                             ? complete(heat, *values, NCELL_LEVEL, rows)
                                             : complete(heat, *values, measure, rows);
}

ncell_extremes ncell_find_extremes(const nearcell_heat *heat) {
    ncell_extremes all = ncell_no_extremes();
    for (int32_t chunk = 0; heat->varies && chunk < ncell_chunks(heat->particles.count); chunk++) {
        all = ncell_join_extremes(all, heat->tallies[chunk].extremes);
    }
    double most[2] = {all.ease, all.conduction};
    ncell_most_over(heat->team, most, heat->varies ? 2 : 0);
    all.ease = most[0];
    all.conduction = most[1];
    return all;
}

nearcell_status ncell_refuse_stray(const nearcell_heat *heat, int32_t slot, double temperature,
                                   nearcell_error *error) {
    const ncell_law *law = &heat->laws[heat->particles.material[slot]];
    const bool hot = temperature > law->high;
    const ncell_vector at = ncell_formula_position(&heat->lattice, heat->particles.position[slot]);
    return NCELL_REFUSE(
        error, law->title,
        ": the temperature near (%g, %g, %g) goes %s %.6g, where its %s stops being "
        "positive, or grows past all reason",
        at.at[0], at.at[1], at.at[2], hot ? "above" : "below", hot ? law->high : law->low,
        hot ? law->high_cause : law->low_cause);
}

nearcell_status ncell_check_extremes(const nearcell_heat *heat, ncell_extremes extremes,
                                     nearcell_error *error) {
    return extremes.stray < 0
               ? ncell_meet(heat->varies ? heat->team : nullptr, error)
               : ncell_refuse_stray(heat, extremes.stray, extremes.stray_temperature, error);
}

void ncell_flow(const nearcell_heat *heat, const ncell_values *values, ncell_rows rows,
                double *flow, const double *const soon[2]) {
    const double *temperature = values->as[NCELL_DEGREES];
    const double *potential = values->as[NCELL_POTENTIAL];
    heat->matrix.product(heat->matrix.chunks[rows.chunk], potential + rows.first, flow, soon);
    if (heat->bridges.count) {
        const int64_t *start = &heat->bridges.chunk_start[rows.chunk];
        ncell_bridge_reader reader = {heat->laws, heat->particles.material, temperature, {0}};
        for (const ncell_bridge *bridge = heat->bridges.all + start[0];
             bridge < heat->bridges.all + start[1]; bridge++) {
            flow[bridge->slot - rows.first] += ncell_bridge_correction(&reader, bridge, potential);
        }
    }
    for (int k = 0; k < heat->exchange_count; k++) {
        ncell_exchange_chunk(&heat->exchanges[k], rows.chunk, temperature, 1 / heat->link_unit,
                             flow);
    }
}

double ncell_sum_watts(nearcell_heat *heat) {
    const int32_t chunks = ncell_chunks(heat->particles.count);
    double total = 0;
    double *reported = heat->watts;
    for (const ncell_exchange *e = heat->exchanges; e < heat->exchanges + heat->exchange_count;
         e++) {
        double watts = ncell_rank(heat->team) ? 0 : e->beamed;
        for (int32_t chunk = 0; e->count && chunk < chunks; chunk++) {
            watts += e->chunk_watts[chunk];
        }
        if (!e->implicit) {
            *reported++ = watts;
        }
        total += watts;
    }
    return total;
}

nearcell_status ncell_sample_forcing(nearcell_heat *heat, ncell_period period,
                                     nearcell_error *error) {
    for (int k = 0; k < heat->exchange_count; k++) {
        NCELL_TRY(ncell_sample_exchange(&heat->exchanges[k], &heat->lattice,
                                        heat->particles.position, period, heat->grain, error));
    }
    NCELL_TRY(ncell_sample_beams(&heat->beams, period, heat->grain, error));
    // Otherwise a fault is found by all ranks alike.
    return ncell_meet(heat->watched ? heat->team : nullptr, error);
}

void ncell_blend_forcing(nearcell_heat *heat, ncell_blend powers, ncell_blend others) {
    for (int k = 0; k < heat->exchange_count; k++) {
        ncell_blend_exchange(&heat->exchanges[k], powers, others);
    }
    ncell_blend_beams(&heat->beams, powers);
}
