#include "base/file.h"
#include "headless.h"
#include "options.h"
#include "wire/json.h"

#include <stb_image_write.h>
#include <stdlib.h>
#include <string.h>

static bool await_frame(live *session, failure *why) {
    while (!session->playback.added && !session->trouble[0])
        live_update(session, 0.1);
    return session->playback.added || FAIL(why, FAILURE_UNAVAILABLE, "%s", session->trouble);
}

static void append_png(void *out, void *bytes, int size) {
    buffer_append(out, bytes, (size_t)size);
}

static bool encode_png(const gl_target *target, buffer *png, failure *why) {
    size_t pixels = (size_t)target->width * (size_t)target->height;
    uint8_t *colors = malloc(4 * pixels);
    if (!colors)
        return failure_no_memory(why);
    glReadPixels(0, 0, target->width, target->height, GL_RGBA, GL_UNSIGNED_BYTE, colors);
    bool ok = gl_check("reading the picture", why);
    for (size_t i = 0; i < pixels; i++)
        memmove(colors + 3 * i, colors + 4 * i, 3);
    stbi_flip_vertically_on_write(true);
    if (ok &&
        (!stbi_write_png_to_func(append_png, png, target->width, target->height, 3, colors, 0) ||
         png->failed))
        ok = failure_no_memory(why);
    free(colors);
    return ok;
}

static bool draw_png(const viewer_options *options, const shot *frame, buffer *png, failure *why) {
    headless context;
    if (!headless_open(&context, why))
        return false;
    painter paint = {.orbit = options->orbit, .pass = options->pass, .detail = 1};
    gl_target target = {0};
    bool ok = painter_open(&paint, why) && pictures_load(options->pictures, &paint.stage, why) &&
              gl_target_fit(&target, GL_RGBA8, false, options->width, options->height, why) &&
              painter_draw(&paint, frame, &target, why) && encode_png(&target, png, why);
    gl_target_free(&target);
    painter_close(&paint);
    headless_close(&context);
    return ok;
}

static bool report(const viewer_options *options, source from, failure *why) {
    json_t *result = json_pack("{ss sI si si}", "session", source_name(from), "tick",
                               (json_int_t)source_tick(from), "width", options->width, "height",
                               options->height);
    bool ok = result && json_dumpf(result, stdout, 0) == 0 && puts("") >= 0 && fflush(stdout) == 0;
    json_decref(result);
    return ok || FAIL(why, FAILURE_UNAVAILABLE, "cannot write to standard output");
}

bool screenshot_run(const viewer_options *options, source from, failure *why) {
    if (from.session && !await_frame(from.session, why))
        return false;
    if (from.session)
        link_hang_up(from.session->link);
    else if (options->tick < 0)
        replay_seek(from.film, INFINITY);
    const shot *frame = source_picture(from, INFINITY, why);
    buffer png = {0};
    bool ok = frame && draw_png(options, frame, &png, why) &&
              file_replace(options->screenshot, png.data, png.size, why) &&
              (!options->json || report(options, from, why));
    buffer_free(&png);
    return ok;
}
