// The summary of a search, as text or as JSON.
#include "cli.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_BINS = 12, BAR_WIDTH = 40 };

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

number_text exactly(double value) {
    number_text n;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(n.text, sizeof n.text, "%.*g", digits, value);
        if (strtod(n.text, NULL) == value) {
            break;
        }
    }
    return n;
}

static const char *precision_name(const summary *s) {
    return s->file->points.precision == NEARCELL_FLOAT ? "float" : "double";
}

static void print_columns(const summary *s) {
    for (int axis = 0; axis < s->file->points.dim; axis++) {
        printf("%s%d", axis ? ", " : "", s->file->columns[axis]);
    }
}

static const char *boolean(bool value) { return value ? "true" : "false"; }

static void print_json(const summary *s, const histogram *h) {
    const nearcell_options *search = &s->request->search;
    printf("{\"points\": %lld, \"pairs\": %lld, \"radius\": %s, \"half\": %s, \"strict\": %s, "
           "\"exclude_coincident\": %s, ",
           (long long)s->file->points.count, (long long)s->pairs, exactly(search->radius).text,
           boolean(search->half), boolean(search->strict), boolean(search->exclude_coincident));
    printf("\"format\": \"%s\", \"precision\": \"%s\", \"dim\": %d, \"columns\": [",
           s->file->format, precision_name(s), s->file->points.dim);
    print_columns(s);
    printf("], \"more_frames\": %s, \"neighbors\": {\"min\": %d, \"mean\": %s, \"max\": %d}, "
           "\"histogram\": [",
           boolean(s->file->more_frames), h->least, exactly(h->mean).text, h->most);
    for (int bin = 0; bin < h->bins; bin++) {
        const long long low = h->first + bin * h->width;
        printf("%s{\"min\": %lld, \"max\": %lld, \"points\": %lld}", bin ? ", " : "", low,
               low + h->width - 1, (long long)h->points[bin]);
    }
    printf("], \"search_seconds\": %.6f}\n", s->seconds);
}

static void print_text(const summary *s, const histogram *h) {
    const nearcell_options *search = &s->request->search;
    printf("Points      %lld (%dD, %s; %s column%s ", (long long)s->file->points.count,
           s->file->points.dim, precision_name(s), s->file->format,
           s->file->points.dim > 1 ? "s" : "");
    print_columns(s);
    printf("%s)\n", s->file->more_frames ? "; the first of several frames" : "");
    printf("Pairs       %lld (%sdistance %s %s; each counted %s)\n", (long long)s->pairs,
           search->exclude_coincident ? "0 < " : "",
           search->strict ? "<" : "<=", exactly(search->radius).text,
           search->half ? "once" : "from both ends");
    printf("Neighbours  min %d, mean %.2f, max %d\n", h->least, h->mean, h->most);
    printf("Search      %.1f ms\n", 1e3 * s->seconds);
    if (h->bins) {
        printf("\n%17s %10s\n", "Neighbours", "Points");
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

void print_summary(const summary *s) {
    const histogram h = histogram_of(s->counts, s->file->points.count);
    if (s->request->json) {
        print_json(s, &h);
    } else {
        print_text(s, &h);
    }
}
