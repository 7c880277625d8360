// Pictures as embedded PNG images, and their colour bar.
#include "base/util.h"
#include "io/results/figures.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>

// From cold to hot. They grow steadily lighter, so they can be read in grey too.
constexpr int STOPS = 7;
constexpr int SHADES = 256;
static const unsigned char stops[STOPS][3] = {{16, 14, 70},   {72, 24, 130},  {140, 38, 130},
                                              {204, 62, 96},  {242, 116, 50}, {250, 184, 44},
                                              {250, 246, 150}};

static const unsigned char outline[4] = {0, 224, 255, 255};

static void colour_in(double part, double light, unsigned char colour[4]) {
    const double at = (round(part * (SHADES - 1)) + 0.5) / SHADES * (STOPS - 1);
    const int stop = (int)at;
    // Some of the light comes back white, or the darkest colours would show no shape.
    const double sheen = 150 * fmax(light - 1, 0);
    for (int k = 0; k < 3; k++) {
        const double plain = stops[stop][k] + (at - stop) * (stops[stop + 1][k] - stops[stop][k]);
        colour[k] = (unsigned char)(plain * fmin(light, 1) + sheen * (1 - plain / 255));
    }
    colour[3] = 255;
}

// A pool is what is at least half liquid, and its rim is its pixels beside the solid.
static bool is_on_rim(const ncell_picture *picture, int x, int y) {
    const int width = picture->size[0];
    const ncell_pixel *pixel = picture->pixels + (ptrdiff_t)y * width + x;
    const ncell_pixel *around[] = {pixel - (x > 0), pixel + (x + 1 < width),
                                   y > 0 ? pixel - width : pixel,
                                   y + 1 < picture->size[1] ? pixel + width : pixel};
    bool rim = false;
    for (int k = 0; k < 4 && pixel->molten; k++) {
        rim |= !isinf(around[k]->distance) && !around[k]->molten;
    }
    return rim;
}

static void put_base64(ncell_output *output, const unsigned char *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        unsigned group = 0;
        for (size_t k = 0; k < 3; k++) {
            group = group << 8 | (at + k < size ? bytes[at + k] : 0);
        }
        for (size_t k = 0; k < 4; k++) {
            ncell_put(output, at + k <= size ? &digits[group >> (18 - 6 * k) & 63] : "=", 1);
        }
        ncell_output_check(output, 0, 1);
    }
}

nearcell_status ncell_develop_picture(ncell_picture *picture, double low, double high,
                                      nearcell_error *error) {
    const int width = picture->size[0];
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)picture->size[1],
                       .format = PNG_FORMAT_RGBA,
                       .flags = PNG_IMAGE_FLAG_FAST};
    const int count = width * picture->size[1];
    picture->png_size = PNG_IMAGE_PNG_SIZE_MAX(image);
    picture->png = malloc(picture->png_size);
    unsigned char (*colours)[4] = calloc((size_t)count, sizeof *colours);
    for (int k = 0; colours && k < count; k++) {
        if (is_on_rim(picture, k % width, k / width)) {
            memcpy(colours[k], outline, sizeof outline);
        } else if (!isinf(picture->pixels[k].distance)) {
            colour_in((ncell_temperature_at(picture, k) - low) / (high - low),
                      picture->pixels[k].light / 100.0, colours[k]);
        }
    }
    // A negative stride puts the first row at the bottom.
    const bool done = colours && picture->png &&
                      png_image_write_to_memory(&image, picture->png, &picture->png_size, 0,
                                                colours, -4 * width, nullptr);
    free(colours);
    return done ? NEARCELL_OK : NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY, "out of memory");
}

void ncell_put_picture(ncell_output *output, const ncell_picture *picture, const double size[2]) {
    NCELL_HTML(output,
               "<img alt='Temperature' style='width:%.0fpx;aspect-ratio:%.0f/%.0f' "
               "src='data:image/png;base64,",
               size[0], size[0], size[1]);
    put_base64(output, picture->png, picture->png_size);
    NCELL_HTML(output, "'>");
}

void ncell_put_colour_bar(ncell_output *output, double low, double high, const char *unit) {
    const int digits = ncell_ticks_over(low, high).digits;
    NCELL_HTML(output, "<div class=bar><div style='background:linear-gradient(90deg");
    for (int stop = 0; stop < STOPS; stop++) {
        NCELL_HTML(output, ",#%02x%02x%02x", stops[stop][0], stops[stop][1], stops[stop][2]);
    }
    NCELL_HTML(output, ")'></div><p>");
    for (int k = 0; k <= 4; k++) {
        NCELL_HTML(output, "<span>%.*g %s</span>", digits > 6 ? digits : 5,
                   low + k * (high - low) / 4, unit);
    }
    NCELL_HTML(output, "</p></div>\n");
}
