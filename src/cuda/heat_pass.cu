// The passes of heat/solver/engine.h on a GPU. Nothing here adds atomically, so a run gives the
// same bytes every time.
#include "cuda/heat_flow.h"
#include "cuda/heat_state.h"
#include "heat/solver/intake.h"

namespace ncell {
namespace {

// ---- Sums, and the like ----

NCELL_DEVICE double join(double a, double b) { return a + b; }
NCELL_DEVICE ncell_verdict join(ncell_verdict a, ncell_verdict b) {
    return ncell_join_verdicts(a, b);
}
NCELL_DEVICE ncell_extremes join(ncell_extremes a, ncell_extremes b) {
    return ncell_join_extremes(a, b);
}

constexpr int FOLD_LANES = 128;

// Each team joins the results of `span` items.
template <class T, class Item> struct fold {
    Item item;
    int64_t count, span;
    T none, *results;

    NCELL_DEVICE void operator()(team<FOLD_LANES> t) const {
        T *partial = (T *)t.shared;
        t.each([&](int lane) {
            T own = none;
            const int64_t end = least(count, (t.number + 1) * span);
            for (int64_t k = t.number * span + lane; k < end; k += FOLD_LANES) {
                own = join(own, item(k));
            }
            partial[lane] = own;
        });
        for (int half = FOLD_LANES / 2; half > 0; half /= 2) {
            t.each([&](int lane) {
                if (lane < half) {
                    (half > 1 ? partial[lane] : results[t.number]) =
                        join(partial[lane], partial[lane + half]);
                }
            });
        }
    }
};

int64_t span_of(int64_t count) { return ncell_round_up(count / MOST_PARTS + 1, FOLD_LANES); }
int64_t parts_of(int64_t count) { return (count + span_of(count) - 1) / span_of(count); }

template <class T, class Item>
void fold_to_parts(queue &q, int64_t count, Item item, T none, T *parts) {
    q.for_teams<FOLD_LANES>(parts_of(count), FOLD_LANES * sizeof(T),
                            fold<T, Item>{item, count, span_of(count), none, parts});
}

template <class T> struct part {
    const T *all;
    NCELL_DEVICE T operator()(int64_t k) const { return all[k]; }
};

// For some folds, each of `count` items.
template <class T>
void fold_parts(queue &q, int folds, int64_t count, const T *parts, T none, T *totals) {
    const int64_t span = parts_of(count);
    q.for_teams<FOLD_LANES>(folds, FOLD_LANES * sizeof(T),
                            fold<T, part<T>>{{parts}, folds * span, span, none, totals});
}

// ---- Boundaries, sources and bridges ----

// Sets a row's supply, and returns the watts that came from outside, less the light.
struct feed_row {
    ncell_fed_rows rows;
    const ncell_exchange *exchanges;
    const ncell_bridge *bridges;
    ncell_bridge_reader reader;
    const double *potential;
    double scale, *supply;

    NCELL_DEVICE double operator()(int64_t k) const {
        const int32_t slot = rows.slots[k];
        const double temperature = reader.temperature[slot];
        ncell_bridge_reader own = reader;
        double flow = 0, total = 0;
        for (int64_t place = rows.starts[k]; place < rows.starts[k + 1]; place++) {
            const ncell_feed feed = rows.feeds[place];
            if (ncell_feed_exchange(feed) < 0) {
                flow += ncell_bridge_correction(&own, bridges + ncell_feed_item(feed), potential);
                continue;
            }
            const ncell_exchange *e = exchanges + ncell_feed_exchange(feed);
            const int32_t port = (int32_t)ncell_feed_item(feed);
            const double measure = e->measure[port];
            const double watts = measure * ncell_intake_of(e, port, temperature, own.hints);
            flow += watts * scale;
            total += e->light ? watts - measure * e->light[port] : watts;
        }
        supply[slot] = flow;
        return total;
    }
};

struct shine {
    const ncell_spot *spots;
    double *light;
    NCELL_DEVICE void operator()(int64_t k) const { light[spots[k].port] = spots[k].flux; }
};

// Formulas are the host's to work out. Whatever they make change in time is copied over.
void send_forcing(queue &q, const ncell_engine *engine) {
    const heat_state &s = state_of(engine);
    bool changed = false;
    for (int k = 0; k < s.host.exchange_count; k++) {
        const ncell_exchange &e = s.host.exchanges[k];
        for (int f = 0; f < NCELL_FIELDS; f++) {
            ncell_field &twin = s.twins[k].fields[f];
            if (twin.courses && twin.each) {
                q.copy(twin.each, e.fields[f].each, (size_t)e.count * sizeof(double));
            }
            changed |= twin.uniform != e.fields[f].uniform;
            twin.uniform = e.fields[f].uniform;
        }
    }
    if (changed) {
        q.copy(s.exchanges, s.twins, (size_t)s.host.exchange_count * sizeof *s.twins);
    }
    if (s.lit_count) {
        const int64_t count = ncell_list_spots(engine->heat, s.listed_spots);
        q.clear(s.light, (size_t)s.lit_count * sizeof *s.light);
        q.copy(s.spots, s.listed_spots, (size_t)count * sizeof *s.spots);
        q.for_each(count, shine{s.spots, s.light});
    }
}

void feed_rows(queue &q, ncell_engine *engine, const ncell_pass &pass) {
    const heat_state &s = state_of(engine);
    const ncell_fed_rows &fed = s.plan.fed;
    send_forcing(q, engine);
    const feed_row item = {fed,
                           s.exchanges,
                           s.bridges,
                           {s.laws, s.material, pass.last->as[NCELL_DEGREES], {}},
                           pass.last->as[NCELL_POTENTIAL],
                           1 / s.host.link_unit,
                           s.supply};
    fold_to_parts(q, fed.count, item, 0.0, s.watt_parts + pass.ticket * parts_of(fed.count));
    engine->watts[pass.ticket] = 0;
    for (int k = 0; k < s.host.exchange_count; k++) {
        engine->watts[pass.ticket] += s.host.exchanges[k].beamed;
    }
}

// ---- The uses of a flow. Without `VARIES`, a level is its potential. ----

template <bool VARIES> struct euler_step {
    using Given = double;
    const double *start;
    double step, *next;

    NCELL_DEVICE Given load(int32_t slot) const { return VARIES ? read_only(start + slot) : 0; }
    NCELL_DEVICE void foresee(int32_t slot) const {
        if (VARIES) {
            prefetch(start + slot);
        }
    }
    NCELL_DEVICE double result(Given level, double potential, double response, double flow) const {
        return ncell_euler_level(step, VARIES ? level : potential, response, flow);
    }
};

template <bool VARIES> struct later_stage {
    struct Given {
        double start, rate, last, before;
    };
    ncell_stage stage;
    const double *start, *rates, *last, *before;
    double *next;

    NCELL_DEVICE Given load(int32_t slot) const {
        return {read_only(start + slot), read_only(rates + slot),
                VARIES ? read_only(last + slot) : 0, before[slot]};
    }
    NCELL_DEVICE void foresee(int32_t slot) const {
        prefetch(start + slot);
        prefetch(rates + slot);
        prefetch(before + slot);
        if (VARIES) {
            prefetch(last + slot);
        }
    }
    NCELL_DEVICE double result(Given g, double potential, double response, double flow) const {
        return ncell_later_level(stage, g.start, g.rate, VARIES ? g.last : potential, g.before,
                                 response, flow);
    }
};

struct end_rates {
    struct Given {};
    double *next;

    NCELL_DEVICE Given load(int32_t) const { return {}; }
    NCELL_DEVICE void foresee(int32_t) const {}
    NCELL_DEVICE double result(Given, double, double response, double flow) const {
        return response * flow;
    }
};

template <class Use>
void find_flows(queue &q, ncell_engine *engine, const ncell_pass &pass, Use use) {
    using loose = loose_flows<Use>;
    using fed = tile_flows<Use, true>;
    using unfed = tile_flows<Use, false>;
    const heat_state &s = state_of(engine);
    const flow_inputs in = {pass.last->as[NCELL_POTENTIAL], s.response, s.supply};
    feed_rows(q, engine, pass);
    q.for_teams<loose::LANES>(ncell_round_up(s.plan.loose.count, loose::LANES) / loose::LANES, 0,
                              loose{s.plan.loose, in, use});
    if (s.plan.feeds_tiles) {
        q.for_teams<fed::LANES>(s.plan.tile_count, sizeof(ncell_tile), fed{s.plan.tiles, in, use});
    } else {
        q.for_teams<unfed::LANES>(s.plan.tile_count, sizeof(ncell_tile),
                                  unfed{s.plan.tiles, in, use});
    }
}

// ---- What needs no neighbours ----

struct first_stage {
    ncell_stage stage;
    const double *start, *rates;
    double *next;
    NCELL_DEVICE void operator()(int64_t slot) const {
        next[slot] = ncell_first_level(stage, start[slot], rates[slot]);
    }
};

struct note_error {
    ncell_pass pass;
    const double *start, *next;
    double *errors;
    NCELL_DEVICE void operator()(int64_t slot) const {
        errors[slot] = ncell_stage_error(&pass, errors + slot, start[slot], next[slot]);
    }
};

// Works out the other measures from the level.
struct complete {
    ncell_values values;
    const ncell_law *laws;
    const int16_t *material;

    NCELL_DEVICE ncell_extremes operator()(int64_t slot) const {
        const ncell_law *law = laws + material[slot];
        const double level = values.as[NCELL_LEVEL][slot];
        const ncell_band *band = law->bands + ncell_search_bands(law, NCELL_LEVEL, level);
        const ncell_warmth warmth = ncell_warmth_in(band, NCELL_LEVEL, level);
        values.as[NCELL_DEGREES][slot] = warmth.as[NCELL_DEGREES];
        values.as[NCELL_POTENTIAL][slot] = warmth.as[NCELL_POTENTIAL];
        ncell_extremes extremes = ncell_no_extremes();
        ncell_note_extremes(&extremes, law, band, (int32_t)slot, warmth.as[NCELL_DEGREES]);
        return extremes;
    }
};

struct judge_row {
    double step;
    const double *start, *end, *first_rates, *rates;
    const double *errors; // may be null

    NCELL_DEVICE ncell_verdict operator()(int64_t slot) const {
        return ncell_verdict_of(
            errors ? errors[slot]
                   : ncell_defect(step, start[slot], end[slot], first_rates[slot] + rates[slot]),
            end[slot]);
    }
};

template <bool VARIES> void carry_out(queue &q, ncell_engine *engine, const ncell_pass &pass) {
    const heat_state &s = state_of(engine);
    const double *start = engine->now->as[NCELL_LEVEL];
    const double *last = pass.last->as[NCELL_LEVEL];
    double *next = pass.next->as[NCELL_LEVEL];
    switch (pass.kind) {
    case NCELL_EULER_STEP:
        find_flows(q, engine, pass, euler_step<VARIES>{start, pass.step, next});
        break;
    case NCELL_FIRST_STAGE:
        q.for_each(s.host.count, first_stage{pass.stage, start, engine->rates, next});
        break;
    case NCELL_LATER_STAGE:
        find_flows(q, engine, pass,
                   later_stage<VARIES>{pass.stage, start, engine->rates, last,
                                       pass.before->as[NCELL_LEVEL], next});
        break;
    case NCELL_JUDGEMENT:
        find_flows(q, engine, pass, end_rates{next});
        fold_to_parts(q, s.host.count,
                      judge_row{pass.step, start, last, engine->rates, next,
                                pass.kept ? engine->errors : nullptr},
                      ncell_no_verdict(), s.verdict_parts);
        return;
    }
    if (pass.weight != 0) {
        q.for_each(s.host.count, note_error{pass, start, next, engine->errors});
    }
    if (VARIES) {
        fold_to_parts(q, s.host.count, complete{*pass.next, s.laws, s.material},
                      ncell_no_extremes(), s.extreme_parts);
    }
}

} // namespace

void pass_on_gpu(ncell_engine *engine, const ncell_pass *pass) {
    heat_state &s = state_of(engine);
    if (s.status == NEARCELL_OK) {
        queue q(engine->device, queue::aside());
        (s.host.varies ? carry_out<true> : carry_out<false>)(q, engine, *pass);
        s.status = q.status(&s.error);
    }
}

nearcell_status collect_gpu(ncell_engine *engine, int tickets, ncell_extremes *extremes,
                            ncell_verdict *verdict, nearcell_error *error) {
    heat_state &s = state_of(engine);
    queue q(engine->device, queue::aside());
    const bool has_extremes = extremes && s.host.varies;
    fold_parts(q, has_extremes, s.host.count, s.extreme_parts, ncell_no_extremes(),
               &s.totals->extremes);
    fold_parts(q, verdict != nullptr, s.host.count, s.verdict_parts, ncell_no_verdict(),
               &s.totals->verdict);
    fold_parts(q, tickets, s.plan.fed.count, s.watt_parts, 0.0, s.totals->watts);
    heat_totals totals = {};
    q.copy(&totals, s.totals, offsetof(heat_totals, watts) + (size_t)tickets * sizeof(double));
    q.wait();
    s.status = s.status == NEARCELL_OK ? q.status(&s.error) : s.status;
    if (s.status != NEARCELL_OK) {
        return NCELL_FAIL(error, s.status, "%s", s.error.message);
    }
    for (int k = 0; k < tickets; k++) {
        engine->watts[k] += totals.watts[k];
    }
    if (extremes) {
        *extremes = has_extremes ? totals.extremes : ncell_no_extremes();
    }
    if (verdict) {
        *verdict = totals.verdict;
    }
    return NEARCELL_OK;
}

} // namespace ncell
