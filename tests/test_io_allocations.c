// Each allocation of the I/O library fails in turn, as in test_allocations.c. Those within libyaml,
// muparser, libpng and zlib do not.
#include "errands.h"
#include "nearcell/io.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        abort();
    }
    return file;
}

static void write_text(const char *path, const char *head, const char *row, int rows) {
    FILE *file = open_file(path, "w");
    fputs(head, file);
    for (int k = 0; k < rows; k++) {
        fputs(row, file);
    }
    assert_int_equal(fclose(file), 0);
}

static void note_file(const char *path) {
    FILE *file = open_file(path, "r");
    char bytes[4096];
    while (!feof(file) && !ferror(file)) {
        note(bytes, fread(bytes, 1, sizeof bytes, file));
    }
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static void remove_folder(const char *path) { nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS); }

// Each has so many rows that the reader's arrays grow.
constexpr int ROWS = 5000;
static const struct {
    const char *head, *row, *radius_column;
} formats[] = {
    {"x,y,z,r\n", "1,2,3,4\n", "r"},
    {"5000\nLattice=\"9 0 0 0 9 0 0 0 9\"\n", "C 1 2 3\n"},
    {"ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n5000\nITEM: BOX BOUNDS pp pp pp\n"
     "0 9\n0 9\n0 9\nITEM: ATOMS type x y z radius\n",
     "1 1 2 3 4\n", "radius"},
    {"ply\nformat ascii 1.0\nelement vertex 5000\nproperty float x\nproperty float y\n"
     "property float z\nend_header\n",
     "1 2 3\n"},
    {"ply\nformat binary_little_endian 1.0\nelement vertex 5000\nproperty float x\n"
     "property float y\nproperty float z\nend_header\n",
     "aaaabbbbcccc"},
    {"# vtk DataFile Version 3.0\nt\nASCII\nDATASET POLYDATA\nPOINTS 5000 float\n", "1 2 3\n"}};

static void read_points(const char *path, const char *radius_column) {
    const nearcell_read_options options = {.radius_column = radius_column,
                                           .box = NEARCELL_BOX_READ};
    nearcell_point_file file;
    PERSIST(nearcell_read_points(path, &options, &file, &complaint));
    note(&file.points.count, sizeof file.points.count);
    note(file.points.axis[0], (size_t)(file.points.count * file.points.stride));
    note(file.radii, file.radii ? (size_t)file.points.count * sizeof *file.radii : 0);
    nearcell_point_file_free(&file);
}

static void read_format(errand e) { read_points("points", formats[e.variant].radius_column); }

TEST(point_files) {
    for (int k = 0; k < (int)(sizeof formats / sizeof *formats); k++) {
        write_text("points", formats[k].head, formats[k].row, ROWS);
        fail_each_allocation(read_format, (errand){k});
    }
}

#define FACET(a, b, c)                                                                             \
    "facet normal 0 0 0\nouter loop\nvertex " a "\nvertex " b "\nvertex " c "\nendloop\nendfacet"  \
    "\n"
static const char tetrahedron[] =
    "solid\n" FACET("0 0 0", "0 6 0", "6 0 0") FACET("0 0 0", "6 0 0", "0 0 6")
        FACET("0 0 0", "0 0 6", "0 6 0") FACET("6 0 0", "0 6 0", "0 0 6") "endsolid\n";

static void read_mesh(errand) {
    nearcell_mesh mesh;
    PERSIST(nearcell_read_stl("parts.stl", 2, &mesh, &complaint));
    note(mesh.corners, (size_t)mesh.count * 9 * sizeof *mesh.corners);
    nearcell_mesh_free(&mesh);
}

TEST(stl_files) {
    write_text("parts.stl", "", tetrahedron, 500);
    fail_each_allocation(read_mesh, (errand){});
}

// The pairs' .npy file is then read, both as points and as padded rows.
static void write_and_read_back(errand e) {
    double *xyz = random_points(e.size, 1);
    const nearcell_points points = nearcell_points_double(xyz, e.size, 3);
    int32_t *counts = calloc((size_t)e.size, sizeof *counts);
    nearcell_search *search = new_search();
    nearcell_list list;
    assert_ok(nearcell_search_list(search, &points, &(nearcell_options){0.2}, &list, nullptr));
    PERSIST(nearcell_write_pairs("pairs.csv", NEARCELL_PAIRS_CSV, &list, nullptr, &complaint));
    PERSIST(nearcell_write_pairs("pairs.npy", NEARCELL_PAIRS_NPY, &list, nullptr, &complaint));
    PERSIST(nearcell_write_counts("counts.vtp", &points, counts, nullptr, &complaint));
    note_file("pairs.csv");
    note_file("counts.vtp");
    read_points("pairs.npy", nullptr);
    nearcell_padded rows;
    PERSIST(nearcell_read_padded("pairs.npy", nullptr, &rows, &complaint));
    note(rows.ids, (size_t)(rows.rows * rows.width) * sizeof *rows.ids);
    nearcell_padded_free(&rows);
    nearcell_search_destroy(search);
    free(counts);
    free(xyz);
}

TEST(results_of_a_search) { fail_each_allocation(write_and_read_back, (errand){.size = 100}); }

static const char rich_case[] =
    "spacing: 1\n"
    "materials:\n"
    "  a: {density: 2, specific_heat: 3 + T/900, conductivity: [[0, 1], [90, 2]]}\n"
    "  b: {density: 1, specific_heat: 1, conductivity: 1, latent_heat: 5, solidus: 20, "
    "liquidus: 30}\n"
    "bodies:\n"
    "  - {name: top, stl: {file: part.stl, translate: [0, 0, 2]}, material: a, temperature: 20}\n"
    "  - {name: base, box: {min: [0, 0, 0], max: [6, 6, 2]}, material: b, temperature: 20 + x}\n"
    "  - {name: dust, points: dust.csv, material: b, temperature: 20}\n"
    "contacts: [{bodies: [top, base], resistance: 0.1}]\n"
    "boundaries: [{name: air, convection: {coefficient: 2, ambient: 20 + y}}]\n"
    "probes: {core: [1, 1, 1]}\n"
    "sources:\n"
    "  - {name: laser, power: 9, beam: {radius: 2, path: [[1, 1, 2], [3, 1, 2]], speed: 2}}\n"
    "time: {end: 1}\n";

static void write_rich_case() {
    write_text("part.stl", tetrahedron, "", 0);
    write_text("dust.csv", "x,y,z\n7,0,0\n8,0,0\n7,1,0\n8,1,0\n", "7,0,1\n8,0,1\n7,1,1\n8,1,1\n",
               1);
    write_text("case.yaml", rich_case, "", 0);
}

static void read_case(errand) {
    nearcell_case c;
    PERSIST(nearcell_case_read("case.yaml", &c, &complaint));
    note(&c.model.material_count, 6 * sizeof(int)); // all the counts
    nearcell_case_free(&c);
}

TEST(case_files) {
    write_rich_case();
    fail_each_allocation(read_case, (errand){});
}

static bool stop_late(void *, double fraction) { return fraction < 0.6; }

// A run needs a new solver each time. Being cancelled counts as success.
static nearcell_status run(const nearcell_case *c, const nearcell_progress *progress) {
    nearcell_heat *heat = nullptr;
    set_starving(false);
    assert_ok(nearcell_heat_create(&c->model, &heat, nullptr));
    set_starving(true);
    const nearcell_status status = nearcell_case_run(c, heat, "out", progress, &complaint);
    nearcell_heat_destroy(heat);
    return status == NEARCELL_CANCELLED ? NEARCELL_OK : status;
}

static void run_case(errand) {
    nearcell_case c;
    assert_ok(nearcell_case_read("case.yaml", &c, nullptr));
    remove_folder("out");
    if (!c.steady) {
        c.start = NEARCELL_RESUME;
        const nearcell_progress progress = {stop_late, nullptr};
        PERSIST(run(&c, &progress));
    }
    PERSIST(run(&c, nullptr));
    note_file("out/energy.csv");
    note_file("out/probes.csv");
    note_file(c.steady ? "out/frame_0000.vtp" : "out/frame_0002.vtp");
    nearcell_case_free(&c);
}

TEST(a_run_that_is_stopped_and_resumed_and_a_steady_one) {
    // Small, and just one in 3D, since every try draws the report's pictures.
    static const char *const endings[] = {
        "bodies: [{box: {min: [0, 0], max: [9, 2]}, material: a, temperature: 20 + x}]\n"
        "probes: {core: [1, 1]}\n"
        "time: {end: 1}\n"
        "output: {every: 0.5, probes_every: 0.5, heat_flux: true}\n",
        "bodies: [{box: {min: [0, 0, 0], max: [2, 2, 9]}, material: a}]\n"
        "probes: {core: [1, 1, 1]}\n"
        "time: steady\n"};
    for (int variant = 0; variant < 2; variant++) {
        write_text("case.yaml",
                   "spacing: 1\n"
                   "materials: {a: {density: 2, specific_heat: 3, conductivity: 1}}\n"
                   "boundaries: [{name: air, convection: {coefficient: 2, ambient: 20 + y}}]\n",
                   endings[variant], 1);
        fail_each_allocation(run_case, (errand){variant});
    }
}

static void save_and_load(errand) {
    nearcell_case c;
    nearcell_heat *heats[2];
    assert_ok(nearcell_case_read("case.yaml", &c, nullptr));
    assert_ok(nearcell_heat_create(&c.model, &heats[0], nullptr));
    assert_ok(nearcell_heat_create(&c.model, &heats[1], nullptr));
    assert_ok(nearcell_heat_advance(heats[0], 0.1, nullptr, nullptr));
    PERSIST(nearcell_heat_save(heats[0], "saved", &complaint));
    PERSIST(nearcell_heat_load(heats[1], "saved", &complaint));
    note_file("saved");
    for (int k = 0; k < 2; k++) {
        note(&nearcell_heat_now(heats[k])->stored, sizeof(double));
        nearcell_heat_destroy(heats[k]);
    }
    nearcell_case_free(&c);
}

TEST(checkpoints) {
    write_rich_case();
    fail_each_allocation(save_and_load, (errand){});
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(point_files),
        cmocka_unit_test(stl_files),
        cmocka_unit_test(results_of_a_search),
        cmocka_unit_test(case_files),
        cmocka_unit_test(a_run_that_is_stopped_and_resumed_and_a_steady_one),
        cmocka_unit_test(checkpoints)};
    char folder[] = "/tmp/nearcell-test-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder)) {
        return 1;
    }
    const int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    remove_folder(folder);
    return failures;
}
