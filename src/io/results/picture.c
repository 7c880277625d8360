// Slices as embedded PNG images, and their colour bar.
#include "io/results/figures.h"

#include <errno.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>

// From cold to hot. They grow steadily lighter, so they can be read in grey too.
enum { STOPS = 7, SHADES = 255, CLEAR = SHADES };
static const unsigned char stops[STOPS][3] = {{16, 14, 70},   {72, 24, 130},  {140, 38, 130},
                                              {204, 62, 96},  {242, 116, 50}, {250, 184, 44},
                                              {250, 246, 150}};

static void make_palette(unsigned char palette[SHADES + 1][4]) {
    memset(palette[CLEAR], 0, 4);
    for (int shade = 0; shade < SHADES; shade++) {
        const double at = (shade + 0.5) / SHADES * (STOPS - 1);
        const int stop = (int)at;
        for (int k = 0; k < 3; k++) {
            palette[shade][k] = (unsigned char)(stops[stop][k] + (at - stop) * (stops[stop + 1][k] -
                                                                                stops[stop][k]));
        }
        palette[shade][3] = 255;
    }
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

void ncell_put_slice(ncell_output *output, const ncell_slice *slice, double low, double high,
                     const double size[2]) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)slice->size[0],
                       .height = (png_uint_32)slice->size[1],
                       .format = PNG_FORMAT_RGBA_COLORMAP,
                       .colormap_entries = SHADES + 1};
    const size_t count = (size_t)image.width * image.height;
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    unsigned char *shades = malloc(count + bytes);
    for (size_t k = 0; shades && k < count; k++) {
        const double shade = (slice->pixels[k] - low) / (high - low) * SHADES;
        shades[k] = (unsigned char)(isnan(shade) ? CLEAR : fmax(fmin(shade, SHADES - 1), 0));
    }
    unsigned char palette[SHADES + 1][4];
    make_palette(palette);
    // A negative stride puts the first row at the bottom.
    if (shades && png_image_write_to_memory(&image, shades + count, &bytes, 0, shades,
                                            -slice->size[0], palette)) {
        NCELL_HTML(output,
                   "<img alt='Temperature' style='width:%.0fpx;aspect-ratio:%.0f/%.0f' "
                   "src='data:image/png;base64,",
                   size[0], size[0], size[1]);
        put_base64(output, shades + count, bytes);
        NCELL_HTML(output, "'>");
    } else {
        output->failure = ENOMEM;
    }
    free(shades);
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
