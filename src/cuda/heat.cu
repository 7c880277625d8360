// The heat solver's back end for a GPU: what is copied to the device, and back.
#include "cuda/heat_state.h"

#include <cstdlib>

namespace ncell {
namespace {

// Each array is an allocation of its own, so that a sanitizer knows its bounds. After a failure,
// all are null.
struct mover {
    queue &q;
    heat_state &s;

    template <class T> T *take(int64_t count) {
        if (count == 0 || !q.ok() || s.status != NEARCELL_OK) {
            return nullptr;
        }
        auto *held = (heat_array *)malloc(sizeof(heat_array));
        if (!held) {
            s.status = NEARCELL_OUT_OF_MEMORY;
            return nullptr;
        }
        *held = {q.allocate((size_t)count * sizeof(T)), s.arrays};
        s.arrays = held;
        return (T *)held->memory;
    }

    template <class T> T *copy(const T *from, int64_t count) {
        T *to = from ? take<T>(count) : nullptr;
        if (to) {
            q.copy(to, from, (size_t)count * sizeof(T));
        }
        return to;
    }

    template <class T> T *zeros(int64_t count) {
        T *to = take<T>(count);
        if (to) {
            q.clear(to, (size_t)count * sizeof(T));
        }
        return to;
    }

    double *array(int32_t count) {
        double *padded = zeros<double>(count + int64_t{2} * NCELL_VALUE_PADDING);
        return padded ? padded + NCELL_VALUE_PADDING : nullptr;
    }

    ncell_values values(const ncell_heat_view &host) {
        ncell_values v;
        for (int k = 0; k < NCELL_MEASURES; k++) {
            v.as[k] = k == 0 || host.varies ? array(host.count) : v.as[0];
        }
        return v;
    }
};

ncell_heat_plan move_plan(mover &m, const ncell_heat_plan &host, int32_t rows) {
    ncell_heat_plan plan = host;
    plan.tiles = m.copy(host.tiles, host.tile_count);
    const ncell_loose_rows &loose = host.loose;
    plan.loose.slots = m.copy(loose.slots, loose.count);
    plan.loose.blocks = m.copy(loose.blocks, ncell_block_count(rows));
    plan.loose.offsets = m.copy(loose.offsets, loose.pack_count);
    plan.loose.weights = m.copy(loose.weights, loose.pack_count * NCELL_BLOCK_ROWS);
    plan.loose.indices = m.copy(loose.indices, loose.ragged_count * NCELL_BLOCK_ROWS);
    const ncell_fed_rows &fed = host.fed;
    plan.fed.slots = m.copy(fed.slots, fed.count);
    plan.fed.starts = m.copy(fed.starts, (int64_t)fed.count + 1);
    plan.fed.feeds = m.copy(fed.feeds, fed.starts[fed.count]);
    return plan;
}

void move_materials(mover &m, heat_state &s) {
    const ncell_heat_view &host = s.host;
    s.material = m.copy(host.material, host.count);
    s.bridges = m.copy(host.bridges.all, host.bridges.count);
    s.laws = m.take<ncell_law>(host.law_count);
    for (int k = 0; k < host.law_count; k++) {
        ncell_law law = host.laws[k];
        law.bands = m.copy(law.bands, law.count);
        law.index = m.copy(law.index, (int64_t)NCELL_MEASURES * (NCELL_BINS + 1));
        if (s.laws) {
            m.q.copy(s.laws + k, &law, sizeof law);
        }
    }
}

// Only the arrays that intake.h reads are moved.
void move_exchanges(mover &m, heat_state &s) {
    s.light = m.zeros<double>(s.lit_count);
    s.spots = m.take<ncell_spot>(s.lit_count);
    double *light = s.light;
    for (int k = 0; k < s.host.exchange_count; k++) {
        ncell_exchange &e = s.twins[k] = s.host.exchanges[k];
        e.slot = e.laws ? m.copy(e.slot, e.count) : nullptr;
        e.measure = m.copy(e.measure, e.count);
        e.resistance = m.copy(e.resistance, e.count);
        e.laws = e.laws ? s.laws : nullptr;
        e.material = s.material;
        e.light = e.light ? light : nullptr;
        light += e.light ? e.count : 0;
        for (ncell_field &field : e.fields) {
            field.each = m.copy(field.each, e.count);
        }
    }
    s.exchanges = m.take<ncell_exchange>(s.host.exchange_count);
}

void move_all(mover &m, const ncell_heat_plan &plan, ncell_engine *engine) {
    heat_state &s = state_of(engine);
    const ncell_heat_view &host = s.host;
    s.plan = move_plan(m, plan, host.count);
    s.response = m.copy(host.response, host.count);
    s.supply = plan.fed.count ? m.zeros<double>(host.count) : nullptr;
    if (host.varies) {
        move_materials(m, s);
    }
    move_exchanges(m, s);
    s.now = m.values(host);
    s.stages[0] = m.values(host);
    if (host.by_rkl2) {
        s.stages[1] = m.values(host);
        engine->rates = m.array(host.count);
        engine->errors = m.array(host.count);
    }
    s.extreme_parts = m.zeros<ncell_extremes>(MOST_PARTS);
    s.verdict_parts = m.take<ncell_verdict>(MOST_PARTS);
    s.watt_parts = m.take<double>((int64_t)NCELL_TICKETS * least(plan.fed.count, MOST_PARTS));
    s.totals = m.zeros<heat_totals>(1);
}

nearcell_status move_in(ncell_engine *engine, const ncell_heat_plan &plan, nearcell_error *error) {
    heat_state &s = state_of(engine);
    queue q(engine->device, queue::aside());
    mover m{q, s};
    move_all(m, plan, engine);
    engine->now = &s.now;
    engine->stages = s.stages;
    q.wait();
    return q.ok() ? ncell_explain(s.status, s.host.count, error) : q.status(error);
}

nearcell_status open_gpu(ncell_engine *engine, nearcell_error *error) {
    const ncell_heat_view host = ncell_view_heat(engine->heat);
    engine->own = calloc(1, sizeof(heat_state));
    NCELL_TRY(engine->own ? NEARCELL_OK : ncell_explain(NEARCELL_OUT_OF_MEMORY, host.count, error));
    heat_state &s = state_of(engine);
    s.host = host;
    for (int k = 0; k < host.exchange_count; k++) {
        s.lit_count += host.exchanges[k].light ? host.exchanges[k].count : 0;
    }
    s.twins = (ncell_exchange *)calloc((size_t)host.exchange_count + 1, sizeof *s.twins);
    s.listed_spots = (ncell_spot *)calloc((size_t)s.lit_count + 1, sizeof *s.listed_spots);
    ncell_heat_plan plan;
    const nearcell_status status =
        ncell_plan_heat(engine->heat, &plan) == NEARCELL_OK && s.twins && s.listed_spots
            ? move_in(engine, plan, error)
            : ncell_explain(NEARCELL_OUT_OF_MEMORY, host.count, error);
    ncell_free_heat_plan(&plan);
    return status;
}

void close_gpu(ncell_engine *engine) {
    if (engine->own) {
        heat_state &s = state_of(engine);
        queue q(engine->device, queue::aside());
        while (heat_array *held = s.arrays) {
            s.arrays = held->next;
            q.release(held->memory);
            free(held);
        }
        q.wait(); // only then does the memory leave CUDA's pool
        free(s.twins);
        free(s.listed_spots);
        free(&s);
    }
}

nearcell_status copy_values(const ncell_engine *engine, const ncell_values *to,
                            const ncell_values *from, nearcell_error *error) {
    const ncell_heat_view &host = state_of(engine).host;
    queue q(engine->device, queue::aside());
    for (int k = 0; k < (host.varies ? NCELL_MEASURES : 1); k++) {
        q.copy(to->as[k], from->as[k], (size_t)host.count * sizeof(double));
    }
    q.wait();
    return q.status(error);
}

// This starts afresh after a failure too, which may have cost the exchanges an update.
nearcell_status send(ncell_engine *engine, const ncell_values *from, nearcell_error *error) {
    heat_state &s = state_of(engine);
    queue q(engine->device, queue::aside());
    if (s.exchanges) {
        q.copy(s.exchanges, s.twins, (size_t)s.host.exchange_count * sizeof *s.twins);
    }
    s.status = q.status(&s.error);
    return copy_values(engine, engine->now, from, error);
}

nearcell_status fetch(ncell_engine *engine, const ncell_values *to, nearcell_error *error) {
    return copy_values(engine, to, engine->now, error);
}

struct nothing {
    NCELL_DEVICE void operator()(int64_t) const {}
};

} // namespace
} // namespace ncell

// A GPU that this build has no code for is refused here too, and not after the set-up.
nearcell_status ncell_choose_gpu(ncell_engine *engine, nearcell_error *error) {
    using namespace ncell;
    static const ncell_backend gpu = {open_gpu,    close_gpu, nullptr, pass_on_gpu,
                                      collect_gpu, send,      fetch};
    queue q(engine->device, queue::aside());
    q.for_each(1, nothing{});
    engine->backend = &gpu;
    return q.status(error);
}
