// Line charts, as inline SVG.
#include "base/util.h"
#include "io/results/figures.h"

#include <math.h>

constexpr int WIDTH = 540;
constexpr int HEIGHT = 300;
constexpr int LEFT = 74;
constexpr int RIGHT = WIDTH - 32;
constexpr int TOP = 12;
constexpr int BOTTOM = HEIGHT - 44;

static const char *const colours[NCELL_MOST_SERIES] = {"#0b62a4", "#d9600b", "#1b8a5a", "#b5317d",
                                                       "#6a4fc4", "#a88400", "#2aa3c7", "#8a4b2d",
                                                       "#666",    "#d1262b"};

void ncell_put_text(ncell_output *output, const char *text) {
    for (; *text; text++) {
        const bool special = strchr("<>&\"'", *text) || (unsigned char)*text < ' ';
        NCELL_HTML(output, special ? "&#%d;" : "%c", *text);
    }
}

ncell_ticks ncell_ticks_over(double low, double high) {
    // A curve that is flat to rounding is drawn flat.
    const double size = fmax(fabs(low), fabs(high));
    if (!(high - low > 1e-9 * size && high - low > 1e-200)) {
        const double margin = size > 1e-200 && isfinite(size) ? size / 100 : 1;
        low = isfinite(low) ? low - margin : 0;
        high = low + 2 * margin;
    }
    const double rough = (high - low) / 6;
    const double power = pow(10, floor(log10(rough)));
    const double step = power * (rough > 5 * power   ? 10
                                 : rough > 2 * power ? 5
                                 : rough > power     ? 2
                                                     : 1);
    const double first = floor(low / step + 1e-9);
    const double digits = ceil(log10(fmax(fabs(low), fabs(high)) / power)) + 1;
    return (ncell_ticks){first * step, step, (int)(ceil(high / step - 1e-9) - first) + 1,
                         (int)fmax(digits, 6)};
}

static double tick_at(ncell_ticks ticks, int k) {
    return round(ticks.first / ticks.step + k) * ticks.step + 0.0;
}

static double place(ncell_ticks ticks, double value, double from, double to) {
    return from + (to - from) * (value - ticks.first) / (ticks.step * (ticks.count - 1));
}

static void put_axes(ncell_output *output, const ncell_chart *chart, ncell_ticks x, ncell_ticks y) {
    for (int k = 0; k < x.count; k++) {
        const double at = place(x, tick_at(x, k), LEFT, RIGHT);
        NCELL_HTML(
            output,
            "<path class=grid d='M%.1f %dV%d'/><text x=%.1f y=%d text-anchor=middle>%.*g</text>\n",
            at, TOP, BOTTOM, at, BOTTOM + 17, x.digits, tick_at(x, k));
    }
    for (int k = 0; k < y.count; k++) {
        const double at = place(y, tick_at(y, k), BOTTOM, TOP);
        NCELL_HTML(
            output,
            "<path class=grid d='M%d %.1fH%d'/><text x=%d y=%.1f text-anchor=end>%.*g</text>\n",
            LEFT, at, RIGHT, LEFT - 6, at + 4, y.digits, tick_at(y, k));
    }
    NCELL_HTML(output,
               "<text x=%d y=%d text-anchor=middle>%s</text>\n"
               "<text transform='translate(12 %d) rotate(-90)' text-anchor=middle>%s</text>\n",
               (LEFT + RIGHT) / 2, HEIGHT - 6, chart->x_title, (TOP + BOTTOM) / 2, chart->y_title);
}

static double value_at(const ncell_chart *chart, int curve, int point) {
    return chart->curves[curve].values[point * chart->stride] - chart->curves[curve].shift;
}

static void put_curve(ncell_output *output, const ncell_chart *chart, int curve, ncell_ticks x,
                      ncell_ticks y) {
    NCELL_HTML(output, "<path class=curve stroke='%s'%s d='", colours[curve],
               chart->curves[curve].dashed ? " stroke-dasharray='7 6'" : "");
    bool drawing = false;
    for (int k = 0; k < chart->points; k++) {
        const double value = value_at(chart, curve, k);
        if (isfinite(value)) {
            NCELL_HTML(output, "%c%.1f %.1f", drawing ? 'L' : 'M',
                       place(x, chart->x[k * chart->stride], LEFT, RIGHT),
                       place(y, value, BOTTOM, TOP));
        }
        drawing = isfinite(value);
    }
    NCELL_HTML(output, "'/>\n");
}

void ncell_put_chart(ncell_output *output, const ncell_chart *chart) {
    const int curves = (int)ncell_min(chart->count, NCELL_MOST_SERIES);
    double low = INFINITY;
    double high = -INFINITY;
    for (int k = 0; k < curves * chart->points; k++) {
        low = fmin(low, value_at(chart, k % curves, k / curves));
        high = fmax(high, value_at(chart, k % curves, k / curves));
    }
    const ncell_ticks x =
        ncell_ticks_over(chart->x[0], chart->x[(chart->points - 1) * chart->stride]);
    const ncell_ticks y = ncell_ticks_over(low, high);
    NCELL_HTML(output, "<figure class=chart><svg viewBox='0 0 %d %d' role=img aria-label='%s'>\n",
               WIDTH, HEIGHT, chart->y_title);
    put_axes(output, chart, x, y);
    for (int curve = 0; curve < curves; curve++) {
        put_curve(output, chart, curve, x, y);
    }
    NCELL_HTML(output, "</svg><figcaption>");
    for (int curve = 0; curve < curves; curve++) {
        NCELL_HTML(output, "<span><i style='background:%s'></i>", colours[curve]);
        ncell_put_text(output, chart->curves[curve].name);
        NCELL_HTML(output, "</span> ");
    }
    if (chart->count > curves) {
        NCELL_HTML(output, "<span>and %d more, not drawn</span>", chart->count - curves);
    }
    NCELL_HTML(output, "</figcaption></figure>\n");
}
