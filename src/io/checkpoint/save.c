// Takes a solver's state into a checkpoint, and back.
#include "io/checkpoint/checkpoint.h"

#include <stdlib.h>

nearcell_status ncell_capture(const nearcell_heat *heat, ncell_moment *moment,
                              nearcell_error *error) {
    const int64_t count = nearcell_heat_now(heat)->own_count;
    moment->clock = nearcell_heat_clock_of(heat);
    if (!moment->enthalpy) {
        moment->enthalpy = malloc((size_t)(count + 1) * sizeof *moment->enthalpy);
    }
    return moment->enthalpy
               ? nearcell_heat_read(heat, NEARCELL_ENTHALPY, 0, count, moment->enthalpy, error)
               : ncell_explain(NEARCELL_OUT_OF_MEMORY, count, error);
}

nearcell_status ncell_save(const nearcell_heat *heat, const nearcell_heat_model *model,
                           ncell_checkpoint checkpoint, const char *path, bool durable,
                           nearcell_error *error) {
    const nearcell_heat_state *state = nearcell_heat_now(heat);
    NCELL_TRY(ncell_meet(state->team, error));
    checkpoint.particle_count = state->particle_count;
    checkpoint.moment_count = checkpoint.moments[1].enthalpy ? 2 : 1;
    checkpoint.fingerprint = ncell_take_fingerprint(
        heat, model, checkpoint.has_bookmark ? checkpoint.bookmark.end : state->time);
    nearcell_status status = ncell_capture(heat, &checkpoint.moments[0], error);
    if (status == NEARCELL_OK) {
        status = ncell_write_checkpoint(path, heat, &checkpoint, durable, error);
    }
    free(checkpoint.moments[0].enthalpy);
    return status;
}

nearcell_status ncell_restore(nearcell_heat *heat, const ncell_moment *moment, const char *path,
                              nearcell_error *error) {
    nearcell_error cause;
    const nearcell_status status =
        nearcell_heat_restore(heat, &moment->clock, moment->enthalpy, &cause);
    return status == NEARCELL_OK
               ? NEARCELL_OK
               : NCELL_FAIL(error, status == NEARCELL_BAD_ARGUMENT ? NEARCELL_BAD_DATA : status,
                            "%.400s: %.500s", path, cause.message);
}

nearcell_status nearcell_heat_save(const nearcell_heat *heat, const char *path,
                                   nearcell_error *error) {
    if (!heat || !path) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "heat or path is NULL");
    }
    if (ncell_rank(nearcell_heat_now(heat)->team) == 0) {
        ncell_sweep_beside(path);
    }
    return ncell_conclude_run(
        heat, ncell_save(heat, nullptr, (ncell_checkpoint){}, path, true, error), error);
}

static nearcell_status load(nearcell_heat *heat, const char *path, ncell_checkpoint *checkpoint,
                            ncell_moment *before, nearcell_error *error) {
    NCELL_TRY(ncell_read_checkpoint(path, heat, checkpoint, error));
    const char *part = ncell_find_difference(checkpoint, heat, nullptr);
    if (!part) {
        NCELL_TRY(ncell_capture(heat, before, error));
        NCELL_TRY(ncell_restore(heat, &checkpoint->moments[0], path, error));
        part = ncell_find_other_trait(&checkpoint->fingerprint, heat);
        NCELL_TRY(part ? ncell_restore(heat, before, path, error) : NEARCELL_OK);
    }
    return part ? NCELL_FAIL(error, NEARCELL_BAD_DATA,
                             "%.400s is of another model, which differs in its %s", path, part)
                : NEARCELL_OK;
}

nearcell_status nearcell_heat_load(nearcell_heat *heat, const char *path, nearcell_error *error) {
    if (!heat || !path) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "heat or path is NULL");
    }
    ncell_checkpoint checkpoint = {};
    ncell_moment before = {};
    const nearcell_status status = load(heat, path, &checkpoint, &before, error);
    ncell_free_checkpoint(&checkpoint);
    free(before.enthalpy);
    return ncell_conclude_run(heat, status, error);
}
