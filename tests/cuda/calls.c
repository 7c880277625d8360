// The GPU's calls: what they refuse and how they word it, and on a GPU, their streams and graphs.
#include "mirror.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef TESTS_ON_GPU
#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <time.h>
#endif

constexpr int SIDE = 12;
constexpr int COUNT = SIDE * SIDE * SIDE;
constexpr int WIDTH = 6;

static int failures;

#define EXPECT(condition) expect(condition, __LINE__, #condition)

static void expect(bool ok, int line, const char *text) {
    if (!ok) {
        printf("line %d: %s\n", line, text);
        failures++;
    }
}

// A cubic lattice in its box, in which every point has 6 neighbours.
typedef struct lattice {
    float xyz[COUNT][3];
    int32_t batch[COUNT];
    nearcell_box boxes[2];
    nearcell_points points, device_targets;
    nearcell_options options;
} lattice;

static lattice *reset(lattice *l) {
    release_mirrors();
    *l = (lattice){.points = nearcell_points_float(l->xyz[0], COUNT, 3),
                   .options = NEARCELL_OPTIONS(1)};
    for (int point = 0; point < COUNT; point++) {
        for (int axis = 0, rest = point; axis < 3; axis++, rest /= SIDE) {
            l->xyz[point][axis] = (float)(rest % SIDE);
        }
    }
    l->boxes[0] = l->boxes[1] =
        (nearcell_box){{{SIDE}, {0, SIDE}, {0, 0, SIDE}}, {true, true, true}};
    l->options.boxes = l->boxes;
    return l;
}

static nearcell_cuda_question ask(lattice *l) {
    return mirror_question(&l->points, &l->options, true, &l->device_targets);
}

static nearcell_padded new_rows() {
    return (nearcell_padded){device_array(sizeof(int32_t[COUNT][WIDTH])), nullptr, COUNT, WIDTH};
}

static nearcell_cuda_needs new_needs() {
    return (nearcell_cuda_needs){nullptr, device_array(sizeof(int32_t)), device_array(1)};
}

static bool holds(nearcell_cuda_needs needs, int32_t longest, bool overflow) {
    return *(int32_t *)to_host(needs.longest, sizeof longest) == longest &&
           *(bool *)to_host(needs.overflow, 1) == overflow;
}

static bool says(nearcell_status status, const nearcell_error *error, const char *part) {
    if (status && !strstr(error->message, part)) {
        printf("'%s' does not say '%s'\n", error->message, part);
    }
    return status && strstr(error->message, part);
}

static bool refuses(nearcell_cuda *cuda, nearcell_cuda_question question, const char *part) {
    int64_t *offsets = device_array(sizeof(int64_t[COUNT + 1]));
    int64_t total = 1;
    nearcell_error error;
    return says(nearcell_cuda_count(cuda, &question, offsets, &total, &error), &error, part) &&
           total == 0;
}

// Padded rows cannot fail on what only the device sees, so they come back empty and flagged.
static bool flags(nearcell_cuda *cuda, nearcell_cuda_question question, const char *part) {
    const nearcell_padded rows = new_rows();
    const nearcell_cuda_needs needs = new_needs();
    nearcell_error error;
    bool ok = !nearcell_cuda_padded(cuda, &question, &rows, &needs, &error) &&
              says(nearcell_cuda_wait(cuda, &error), &error, part) && holds(needs, -1, true);
    const int32_t *ids = to_host(rows.ids, sizeof(int32_t[COUNT][WIDTH]));
    for (int k = 0; k < COUNT * WIDTH; k++) {
        ok = ok && ids[k] == COUNT;
    }
    return ok && refuses(cuda, question, part);
}

static void bad_data(nearcell_cuda *cuda, lattice *l) {
    reset(l)->xyz[1500][0] = INFINITY;
    l->xyz[1201][2] = NAN;
    EXPECT(flags(cuda, ask(l), "point 1201"));

    nearcell_points targets = l->points;
    targets.stride = 0;
    l->options.targets = &targets;
    EXPECT(flags(cuda, ask(l), "query 1201"));

    reset(l)->options.labels.batch = l->batch;
    l->options.systems = 2;
    l->batch[77] = 2;
    EXPECT(flags(cuda, ask(l), "system of point 77"));
    l->batch[77] = -1;
    EXPECT(flags(cuda, ask(l), "system of point 77"));
    l->batch[77] = 1;
    memcpy(l->boxes[1].vectors[2], l->boxes[1].vectors[0], sizeof *l->boxes[1].vectors);
    EXPECT(flags(cuda, ask(l), "box 1 is singular"));

    reset(l)->boxes[0].vectors[1][1] = NAN;
    EXPECT(flags(cuda, ask(l), "finite"));
    reset(l)->xyz[3][1] = 1e30F;
    EXPECT(flags(cuda, ask(l), "box"));
    reset(l)->options.radius = 1e5;
    EXPECT(flags(cuda, ask(l), "box"));

    nearcell_cuda_question question = ask(reset(l));
    question.radius = to_device(&(float){-1}, sizeof(float));
    EXPECT(flags(cuda, question, "radius"));
}

static void bad_arguments(nearcell_cuda *cuda, lattice *l) {
    nearcell_cuda *other = cuda;
    nearcell_error error;
    EXPECT(nearcell_cuda_create(999, &other, &error) == NEARCELL_DEVICE_ERROR && !other);

    reset(l)->options.nearest = 3;
    EXPECT(refuses(cuda, ask(l), "nearest"));
    reset(l)->options.labels.radii = l->xyz;
    EXPECT(refuses(cuda, ask(l), "per-point radii"));
    reset(l)->options.labels.types = l->batch;
    EXPECT(refuses(cuda, ask(l), "type"));
    reset(l)->options.radius = 0;
    EXPECT(refuses(cuda, ask(l), "radius"));

    nearcell_cuda_question question = ask(reset(l));
    const nearcell_padded rows = new_rows();
    const nearcell_csr csr = {device_array(sizeof(int64_t[COUNT + 1])), rows.ids};
    EXPECT(says(nearcell_cuda_fill(cuda, &csr, &error), &error, "has just counted"));
    EXPECT(says(nearcell_cuda_padded(cuda, &question, &rows, &(nearcell_cuda_needs){}, &error),
                &error, "in silence"));
    question.points.stride = 13;
    EXPECT(refuses(cuda, question, "stride"));
}

static void a_handle_outlives_faults(nearcell_cuda *cuda, lattice *l) {
    const nearcell_cuda_question question = ask(reset(l));
    nearcell_padded rows = new_rows();
    const nearcell_cuda_needs needs = new_needs();
    for (; rows.width >= WIDTH - 1; rows.width--) {
        EXPECT(!nearcell_cuda_padded(cuda, &question, &rows, &needs, nullptr));
        EXPECT(!nearcell_cuda_wait(cuda, nullptr) && holds(needs, WIDTH, rows.width < WIDTH));
    }
}

#ifdef TESTS_ON_GPU
static void host_memory_is_refused(nearcell_cuda *cuda, lattice *l) {
    nearcell_cuda_question question = ask(reset(l));
    question.points = l->points;
    EXPECT(refuses(cuda, question, "memory of the handle's GPU"));
}

// Holds a stream until the host lets it go, or plainly never will.
static void gate(void *open) {
    for (const time_t end = time(nullptr) + 10;
         !atomic_load((atomic_bool *)open) && time(nullptr) < end;) {
    }
}

// Neither call waits on the host, and the second stream waits for the first, which is held.
static void padded_rows_keep_to_their_stream(nearcell_cuda *cuda, lattice *l) {
    nearcell_cuda_question question = ask(reset(l));
    const void *right = to_device(l->xyz, sizeof l->xyz);
    void *positions = (void *)question.points.axis[0];
    const nearcell_padded rows = new_rows();
    const nearcell_cuda_needs needs[2] = {new_needs(), new_needs()};
    cudaStream_t streams[2];
    atomic_bool open = false;
    EXPECT(!cudaMemset(positions, 0xFF, sizeof l->xyz) && !cudaDeviceSynchronize());
    EXPECT(!cudaStreamCreateWithFlags(&streams[0], cudaStreamNonBlocking) &&
           !cudaStreamCreateWithFlags(&streams[1], cudaStreamNonBlocking));
    EXPECT(!cudaLaunchHostFunc(streams[0], gate, &open));
    EXPECT(!cudaMemcpyAsync(positions, right, sizeof l->xyz, cudaMemcpyDefault, streams[0]));
    for (int k = 0; k < 2; k++) {
        question.stream = streams[k];
        EXPECT(!nearcell_cuda_padded(cuda, &question, &rows, &needs[k], nullptr));
    }
    EXPECT(cudaStreamQuery(streams[1]) == cudaErrorNotReady);
    open = true;
    EXPECT(holds(needs[0], WIDTH, false) && holds(needs[1], WIDTH, false));
    EXPECT(!cudaStreamDestroy(streams[0]) && !cudaStreamDestroy(streams[1]));
}

static void a_graph_follows_the_points_and_outlives_its_handle(lattice *l) {
    nearcell_cuda_question question = ask(reset(l));
    const nearcell_padded rows = new_rows();
    const nearcell_cuda_needs needs = new_needs();
    int64_t *offsets = device_array(sizeof(int64_t[COUNT + 1]));
    nearcell_cuda *cuda = nullptr;
    nearcell_error error;
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    EXPECT(!nearcell_cuda_create(0, &cuda, nullptr) && !cudaStreamCreate(&stream));
    question.stream = stream;
    EXPECT(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT(
        says(nearcell_cuda_count(cuda, &question, offsets, &(int64_t){}, &error), &error, "graph"));
    EXPECT(!nearcell_cuda_padded(cuda, &question, &rows, &needs, nullptr));
    EXPECT(!cudaStreamEndCapture(stream, &graph) && !cudaGraphInstantiate(&ready, graph, 0));
    nearcell_cuda_destroy(cuda);
    EXPECT(!cudaGraphLaunch(ready, stream) && holds(needs, WIDTH, false));
    l->xyz[0][0] = l->xyz[0][1] = l->xyz[0][2] = 0.5F;
    EXPECT(!cudaMemcpy((void *)question.points.axis[0], l->xyz, sizeof l->xyz, cudaMemcpyDefault));
    EXPECT(!cudaGraphLaunch(ready, stream) && holds(needs, WIDTH + 1, true));
    EXPECT(!cudaGraphExecDestroy(ready) && !cudaGraphDestroy(graph) && !cudaStreamDestroy(stream));
}
#endif

int main() {
    static lattice l;
    nearcell_cuda *cuda = nullptr;
    nearcell_error error;
    if (nearcell_cuda_create(0, &cuda, &error)) {
        puts(error.message);
        return 1;
    }
    bad_data(cuda, &l);
    bad_arguments(cuda, &l);
    a_handle_outlives_faults(cuda, &l);
#ifdef TESTS_ON_GPU
    host_memory_is_refused(cuda, &l);
    padded_rows_keep_to_their_stream(cuda, &l);
    a_graph_follows_the_points_and_outlives_its_handle(&l);
#endif
    nearcell_cuda_destroy(cuda);
    release_mirrors();
    printf("the calls: %d failed\n", failures);
    return failures != 0;
}
