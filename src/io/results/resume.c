// Ties a checkpoint to a case, and to the results that go with it.
#include "io/case/document.h"
#include "io/charconv.h"
#include "io/results/run.h"
#include "io/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

static const char *const sections[NCELL_WORDED_SECTIONS] = {"materials",  "bodies",  "contacts",
                                                            "boundaries", "sources", "probes"};

static ncell_text text_of(const yaml_node_t *scalar) {
    const char *begin = (const char *)scalar->data.scalar.value;
    return (ncell_text){begin, begin + scalar->data.scalar.length};
}

static uint64_t checksum_of_words(ncell_text text) {
    double number = 0;
    uLong checksum = 0;
    const bool is_number = ncell_from_chars(text.begin, text.end, &number) == text.end;
    for (const char *c = text.begin; !is_number && c < text.end; c++) {
        if (!ncell_is_blank(*c) && !ncell_is_line_end(*c)) {
            checksum = crc32(checksum, &(Bytef){(Bytef)ncell_lower(*c)}, 1);
        }
    }
    return checksum;
}

// Sampling can miss a change to a formula, and its text cannot. The fingerprint has the numbers and
// the files' contents, so layout, comments and the files' names are free to change.
static uint64_t wording_of(yaml_document_t *yaml, int index) {
    const yaml_node_t *node = yaml_document_get_node(yaml, index);
    uint64_t sum = 0;
    if (node->type == YAML_SEQUENCE_NODE) {
        for (const int *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++) {
            sum += wording_of(yaml, *item);
        }
    } else if (node->type == YAML_MAPPING_NODE) {
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             pair < node->data.mapping.pairs.top; pair++) {
            const yaml_node_t *key = yaml_document_get_node(yaml, pair->key);
            const bool names_file =
                key->type == YAML_SCALAR_NODE && ncell_is_among(text_of(key), "file stl points") &&
                yaml_document_get_node(yaml, pair->value)->type == YAML_SCALAR_NODE;
            sum += names_file ? 0 : wording_of(yaml, pair->value);
        }
    } else {
        sum = checksum_of_words(text_of(node));
    }
    return sum;
}

static ncell_bookmark describe(const nearcell_case *c) {
    ncell_bookmark bookmark = {c->steady, c->heat_flux};
    if (!c->steady) {
        bookmark.end = c->end;
        bookmark.frame_every = c->frame_every;
        bookmark.row_every = c->row_every;
    }
    ncell_digest probes = {};
    for (int k = 0; k < c->model.probe_count * c->model.dim; k++) {
        ncell_digest_number(&probes, c->model.probes[k / c->model.dim].position[k % c->model.dim]);
    }
    bookmark.probes = probes.sum;
    ncell_document *document = c->memory;
    for (int k = 0; document && k < NCELL_WORDED_SECTIONS; k++) {
        yaml_node_t *root = yaml_document_get_root_node(&document->yaml);
        const yaml_node_t *section = ncell_child((ncell_node){document, root}, sections[k]).yaml;
        bookmark.wording[k] = section ? wording_of(&document->yaml, (int)(section - root) + 1) : 0;
    }
    return bookmark;
}

static ncell_journal *journal_of(ncell_run *run, int index) {
    return index == 0   ? &run->frames.series
           : index == 1 ? &run->tables.probes
                        : &run->tables.energy;
}

static ncell_path checkpoint_path(const ncell_run *run) {
    return ncell_path_in(run->folder.path, NCELL_CHECKPOINT_NAME);
}

// A checkpoint must not reach the disk before the results that it counts on.
static nearcell_status sync_results(ncell_run *run) {
    NCELL_TRY(ncell_sync_frames(&run->frames));
    if (!ncell_leads(&run->recording)) {
        return NEARCELL_OK;
    }
    int failure = ncell_sync(dirfd(run->folder.listing));
    for (int k = 0; !failure && k < NCELL_JOURNALS; k++) {
        failure = ncell_sync(journal_of(run, k)->descriptor);
    }
    return failure ? ncell_cannot("write", run->folder.path, failure, run->recording.error)
                   : NEARCELL_OK;
}

nearcell_status ncell_checkpoint_run(ncell_run *run, bool finished) {
    const nearcell_case *c = run->recording.heat_case;
    ncell_checkpoint checkpoint = {
        .has_bookmark = true, .bookmark = describe(c), .moments[1] = run->early};
    checkpoint.bookmark.finished = finished;
    checkpoint.bookmark.frames = run->frames.count;
    for (int k = 0; k < NCELL_JOURNALS; k++) {
        checkpoint.bookmark.journals[k] = journal_of(run, k)->written;
    }
    // A run too short to have needed a checkpoint is not worth a wait for the disk.
    const bool durable = !finished || run->has_checkpoint;
    NCELL_TRY(durable ? sync_results(run) : NEARCELL_OK);
    run->has_checkpoint = true;
    return ncell_save(run->heat, &c->model, checkpoint, checkpoint_path(run).text, durable,
                      run->recording.error);
}

static const char *find_difference(const ncell_run *run, const ncell_checkpoint *checkpoint) {
    const nearcell_case *c = run->recording.heat_case;
    const ncell_bookmark *theirs = &checkpoint->bookmark;
    const ncell_bookmark ours = describe(c);
    const char *part = ncell_find_difference(checkpoint, run->heat, &c->model);
    for (int k = 0; !part && k < NCELL_WORDED_SECTIONS; k++) {
        part = ours.wording[k] == theirs->wording[k] ? nullptr : sections[k];
    }
    return ours.steady != theirs->steady                       ? "time, which is steady in only one"
           : part                                              ? part
           : !ncell_digests_agree(ours.probes, theirs->probes) ? "probes"
           : ours.heat_flux != theirs->heat_flux               ? "output of heat_flux"
                                                               : nullptr;
}

static nearcell_status check_case(const ncell_run *run, const ncell_checkpoint *checkpoint,
                                  const char *path) {
    const nearcell_case *c = run->recording.heat_case;
    const ncell_bookmark *b = &checkpoint->bookmark;
    nearcell_error *error = run->recording.error;
    const double time = checkpoint->moments[0].clock.time;
    if (!checkpoint->has_bookmark) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA, "%.400s is a solver's, and not a run's", path);
    }
    const char *part = find_difference(run, checkpoint);
    if (part) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "%.400s is of another case, which differs in its %s", path, part);
    }
    if (!c->steady && c->end != b->end && c->end <= time) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "%.400s is at %.9g s, and the case now ends at %.9g s", path, time,
                          c->end);
    }
    if (!c->steady && (c->frame_every != b->frame_every || c->row_every != b->row_every)) {
        char times[2][NCELL_LONGEST_NUMBER + 1] = {""};
        ncell_double_to_chars(times[0], b->frame_every);
        ncell_double_to_chars(times[1], b->row_every);
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "%.400s has other output times; to go on, give the case "
                          "`output: {every: %s, probes_every: %s}`",
                          path, times[0], times[1]);
    }
    return NEARCELL_OK;
}

static nearcell_status resume(ncell_run *run, const ncell_checkpoint *checkpoint,
                              const char *path) {
    nearcell_error *error = run->recording.error;
    NCELL_TRY(check_case(run, checkpoint, path));
    const bool leads = ncell_leads(&run->recording);
    for (int k = 0; leads && k < NCELL_JOURNALS; k++) {
        NCELL_TRY(
            ncell_reopen_journal(journal_of(run, k), checkpoint->bookmark.journals[k], error));
    }
    NCELL_TRY(leads ? ncell_replay_tables(&run->tables) : NEARCELL_OK);
    // The other ranks need only know which output comes next.
    double rows[2] = {(double)run->tables.count, run->tables.last_time};
    NCELL_TRY(ncell_meet_and_most(run->recording.state->team, rows, 2, error));
    run->tables.count = leads ? run->tables.count : rows[0] > 0;
    run->tables.last_time = rows[1];
    run->frames.count = checkpoint->bookmark.frames;
    run->resumed = run->has_checkpoint = true;
    if (checkpoint->moment_count > 1) {
        NCELL_TRY(ncell_restore(run->heat, &checkpoint->moments[1], path, error));
        NCELL_TRY(ncell_capture(run->heat, &run->early, error));
        NCELL_TRY(ncell_take_snapshot(&run->recording, &run->snapshots[0]));
    }
    return ncell_restore(run->heat, &checkpoint->moments[0], path, error);
}

// Each rank holds its case against the first rank's, as it would against a checkpoint.
static nearcell_status check_one_case(const ncell_run *run) {
    const nearcell_case *c = run->recording.heat_case;
    const nearcell_team *team = run->recording.state->team;
    NCELL_TRY(ncell_meet(team, run->recording.error));
    ncell_checkpoint first = {run->recording.state->particle_count,
                              ncell_take_fingerprint(run->heat, &c->model, c->steady ? 0 : c->end),
                              .bookmark = describe(c)};
    constexpr int WORDS = offsetof(ncell_checkpoint, moment_count) / sizeof(uint32_t);
    uint32_t words[WORDS];
    double shared[WORDS];
    memcpy(words, &first, sizeof words);
    for (int k = 0; k < WORDS; k++) {
        shared[k] = ncell_leads(&run->recording) ? words[k] : 0;
    }
    ncell_most_over(team, shared, WORDS);
    for (int k = 0; k < WORDS; k++) {
        words[k] = (uint32_t)shared[k];
    }
    memcpy(&first, words, sizeof words);
    const char *part = find_difference(run, &first);
    return part ? ncell_refuse_unlike("case", part, run->recording.error) : NEARCELL_OK;
}

nearcell_status ncell_take_over(ncell_run *run) {
    NCELL_TRY(run->recording.state->team ? check_one_case(run) : NEARCELL_OK);
    const nearcell_start start = run->recording.heat_case->start;
    nearcell_error *error = run->recording.error;
    const ncell_path path = checkpoint_path(run);
    double found = ncell_leads(&run->recording) && !(access(path.text, F_OK) && errno == ENOENT);
    NCELL_TRY(ncell_meet_and_most(run->recording.state->team, &found, 1, error));
    if (start == NEARCELL_RESTART || found == 0) {
        return NEARCELL_OK;
    }
    ncell_checkpoint checkpoint = {};
    nearcell_status status = ncell_read_checkpoint(path.text, run->heat, &checkpoint, error);
    if (status == NEARCELL_OK && start == NEARCELL_RESUME) {
        status = resume(run, &checkpoint, path.text);
    } else if (status == NEARCELL_OK && !checkpoint.bookmark.finished) {
        status = NCELL_FAIL(error, NEARCELL_FILE_ERROR,
                            "%.400s holds a run that stopped at %.6g s; --resume goes on with it",
                            run->folder.path, checkpoint.moments[0].clock.time);
    }
    status = ncell_conclude_run(run->heat, status, error);
    if (status != NEARCELL_OK && status != NEARCELL_OUT_OF_MEMORY && error) {
        const size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used,
                 "; --restart discards it and starts again");
    }
    ncell_free_checkpoint(&checkpoint);
    return status;
}

nearcell_status ncell_trim_journals(ncell_run *run) {
    for (int k = 0; k < NCELL_JOURNALS; k++) {
        NCELL_TRY(ncell_trim_journal(journal_of(run, k), run->recording.error));
    }
    return NEARCELL_OK;
}
