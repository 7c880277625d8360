// The summary of a search, as text or as JSON.
#include "cli.h"

#include <math.h>
#include <stdio.h>

constexpr int MOST_BINS = 12;
constexpr int BAR_WIDTH = 40;

typedef struct histogram {
    int32_t least, most;
    double mean;
    int64_t first, width; // bin k holds the counts from first + k * width
    int bins;
    int64_t points[MOST_BINS], tallest;
} histogram;

static histogram histogram_of(const int32_t *counts, int64_t count) {
    histogram h = {.least = count ? counts[0] : 0, .width = 1, .tallest = 1};
    int64_t sum = 0;
    for (int64_t point = 0; point < count; point++) {
        h.least = counts[point] < h.least ? counts[point] : h.least;
        h.most = counts[point] > h.most ? counts[point] : h.most;
        sum += counts[point];
    }
    h.mean = count ? (double)sum / (double)count : 0;
    // Widths go 1, 2, 5, 10, 20, 50 and so on.
    for (int step = 0; h.most / h.width - h.least / h.width >= MOST_BINS; step++) {
        h.width = step % 3 == 1 ? h.width * 5 / 2 : h.width * 2;
    }
    h.first = h.least / h.width * h.width;
    h.bins = count ? (int)((h.most - h.first) / h.width) + 1 : 0;
    for (int64_t point = 0; point < count; point++) {
        const int64_t height = ++h.points[(counts[point] - h.first) / h.width];
        h.tallest = height > h.tallest ? height : h.tallest;
    }
    return h;
}

// The distance to the k-th neighbour, over the rows that have one.
typedef struct reach {
    int64_t rows;
    double least, mean, most;
} reach;

static reach reach_of(const search_summary *s) {
    reach r = {.least = INFINITY};
    for (int64_t point = 0; point < s->in->rows->points.count; point++) {
        if (s->counts[point] == s->request->search.nearest) {
            const double distance = s->farthest[point];
            r.least = fmin(r.least, distance);
            r.most = fmax(r.most, distance);
            r.mean += (distance - r.mean) / (double)++r.rows; // a sum could overflow
        }
    }
    return r;
}

static const char *precision_name(const nearcell_points *points) {
    return points->precision == NEARCELL_FLOAT ? "float" : "double";
}

static void print_columns(const nearcell_point_file *file) {
    for (int axis = 0; axis < file->points.dim; axis++) {
        printf("%s%d", axis ? ", " : "", file->columns[axis]);
    }
}

// JSON has no infinity.
static number_text or_null(double value, bool known) {
    return known && isfinite(value) ? exactly(value) : (number_text){"null"};
}

static void print_vectors(const nearcell_box *box, int dim) {
    for (int k = 0; k < dim * dim; k++) {
        printf("%s%s",
               k % dim ? ", "
               : k     ? "], ["
                       : "[",
               exactly(box->vectors[k / dim][k % dim]).text);
    }
    printf("]");
}

static void print_json_file(const point_set *set) {
    printf("\"points\": %lld, \"format\": \"%s\", \"columns\": [", (long long)set->points.count,
           set->file.format);
    print_columns(&set->file);
    printf("], \"frame\": %lld, \"more_frames\": %s", (long long)set->file.frame,
           boolean(set->file.more_frames));
}

static void print_json_inputs(const search_summary *s) {
    const inputs *in = s->in;
    const int dim = in->data.points.dim;
    print_json_file(&in->data);
    printf(", \"precision\": \"%s\", \"dim\": %d, \"queries\": %s",
           precision_name(&in->data.points), dim, s->request->queries ? "{" : "null");
    if (s->request->queries) {
        print_json_file(&in->queries);
        printf("}");
    }
    if (!is_periodic(&in->box)) {
        printf(", \"box\": null");
        return;
    }
    printf(", \"box\": {\"vectors\": [");
    print_vectors(&in->box, dim);
    for (int axis = 0; axis < dim; axis++) {
        printf("%s%s", axis ? ", " : "], \"periodic\": [", boolean(in->box.periodic[axis]));
    }
    printf("]}");
}

static void print_json_question(const search_summary *s) {
    const nearcell_options *search = &s->request->search;
    if (s->request->knn) {
        const reach r = reach_of(s);
        printf(", \"k\": %d, \"max_radius\": %s, \"short_rows\": %lld, "
               "\"kth_distance\": {\"min\": %s, \"mean\": %s, \"max\": %s}",
               search->nearest, or_null(search->radius, true).text,
               (long long)(s->in->rows->points.count - r.rows), or_null(r.least, r.rows).text,
               or_null(r.mean, r.rows).text, or_null(r.most, r.rows).text);
        return;
    }
    const bool radii = s->request->reading.radius_column;
    printf(radii ? ", \"radius\": null, \"rule\": \"%s\"" : ", \"radius\": %s, \"rule\": null",
           radii ? rule_names[search->rule] : exactly(search->radius).text);
    printf(", \"half\": %s, \"exclude_coincident\": %s", boolean(search->half),
           boolean(search->exclude_coincident));
}

static void print_json(const search_summary *s, const histogram *h) {
    printf("{");
    print_json_inputs(s);
    print_json_question(s);
    printf(", \"strict\": %s, \"pairs\": %lld, \"neighbors\": {\"min\": %d, \"mean\": %s, \"max\": "
           "%d}, "
           "\"histogram\": [",
           boolean(s->request->search.strict), (long long)s->pairs, h->least, exactly(h->mean).text,
           h->most);
    for (int bin = 0; bin < h->bins; bin++) {
        const long long low = h->first + bin * h->width;
        printf("%s{\"min\": %lld, \"max\": %lld, \"points\": %lld}", bin ? ", " : "", low,
               low + h->width - 1, (long long)h->points[bin]);
    }
    printf("], \"search_seconds\": %.6f}\n", s->seconds);
}

static void print_text_file(const char *label, const point_set *set) {
    const nearcell_point_file *file = &set->file;
    printf("%-11s %lld (%dD, %s; %s column%s ", label, (long long)set->points.count,
           set->points.dim, precision_name(&set->points), file->format,
           set->points.dim > 1 ? "s" : "");
    print_columns(file);
    if (file->frame) {
        printf("; frame %lld", (long long)file->frame);
    }
    printf("%s)\n", !file->frame && file->more_frames ? "; the first of several frames" : "");
}

static void print_text_box(const nearcell_box *box, int dim) {
    printf("Box         ");
    if (!is_periodic(box)) {
        printf("open\n");
        return;
    }
    print_vectors(box, dim);
    printf(" (periodic in %s%s%s)\n", box->periodic[0] ? "x" : "", box->periodic[1] ? "y" : "",
           box->periodic[2] ? "z" : "");
}

static void print_text_nearest(const search_summary *s) {
    const nearcell_options *search = &s->request->search;
    const reach r = reach_of(s);
    printf("Pairs       %lld (the %d nearest", (long long)s->pairs, search->nearest);
    if (isfinite(search->radius)) {
        printf("; distance %s %s", search->strict ? "<" : "<=", exactly(search->radius).text);
    }
    printf(")\n");
    if (r.rows) {
        printf("Distance    min %.6g, mean %.6g, max %.6g (to neighbour %d)\n", r.least, r.mean,
               r.most, search->nearest);
    }
    if (r.rows < s->in->rows->points.count) {
        printf("Short rows  %lld (with fewer than %d)\n",
               (long long)(s->in->rows->points.count - r.rows), search->nearest);
    }
}

static void print_text_pairs(const search_summary *s) {
    static const char *const limits[] = {[NEARCELL_RULE_QUERY] = "r[i]",
                                         [NEARCELL_RULE_MAX] = "max(r[i], r[j])",
                                         [NEARCELL_RULE_SUM] = "r[i] + r[j]"};
    const nearcell_options *search = &s->request->search;
    const bool radii = s->request->reading.radius_column;
    const bool one_way = s->request->queries || (radii && search->rule == NEARCELL_RULE_QUERY);
    printf("Pairs       %lld (%sdistance %s %s%s)\n", (long long)s->pairs,
           search->exclude_coincident ? "0 < " : "",
           search->strict ? "<" : "<=", radii ? limits[search->rule] : exactly(search->radius).text,
           one_way        ? ""
           : search->half ? "; each counted once"
                          : "; each counted from both ends");
}

static void print_text(const search_summary *s, const histogram *h) {
    print_text_file("Points", &s->in->data);
    if (s->request->queries) {
        print_text_file("Queries", &s->in->queries);
    }
    print_text_box(&s->in->box, s->in->data.points.dim);
    if (s->request->knn) {
        print_text_nearest(s);
    } else {
        print_text_pairs(s);
    }
    printf("Neighbours  min %d, mean %.2f, max %d\n", h->least, h->mean, h->most);
    printf("Search      %.1f ms\n", 1e3 * s->seconds);
    if (s->request->knn && h->least == h->most) {
        return;
    }
    if (h->bins) {
        printf("\n%17s %10s\n", "Neighbours", s->request->queries ? "Queries" : "Points");
    }
    for (int bin = 0; bin < h->bins; bin++) {
        const long long low = h->first + bin * h->width;
        char range[48];
        snprintf(range, sizeof range, h->width > 1 ? "%lld-%lld" : "%lld", low, low + h->width - 1);
        const int length = (int)((h->points[bin] * BAR_WIDTH + h->tallest - 1) / h->tallest);
        printf("%17s %10lld%s%.*s\n", range, (long long)h->points[bin], length ? " " : "", length,
               "########################################");
    }
}

void print_search_summary(const search_summary *s) {
    const histogram h = histogram_of(s->counts, s->in->rows->points.count);
    if (s->request->json) {
        print_json(s, &h);
    } else {
        print_text(s, &h);
    }
}
