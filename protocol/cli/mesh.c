/* decant mesh: sends a file as a collider. */
#include "base/flags.h"
#include "cli/cli.h"
#include "cli/mesh_file.h"
#include "kinds/pbf.h"

#include <math.h>
#include <stdlib.h>

/* Enough to give a float back exactly. */
enum { FLOAT_DIGITS = 9 };

typedef struct {
    double low[3], high[3];
} bounds;

/* Of the corners from `first` to `end`. A vertex that no face uses does not count. */
static bounds bounds_of(const mesh_file *mesh, size_t first, size_t end) {
    const float *vertices = (const float *)(const void *)mesh->vertices.data;
    const uint32_t *corners = (const uint32_t *)(const void *)mesh->triangles.data;
    bounds box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t i = first; i < end; i++) {
        for (int axis = 0; axis < 3; axis++) {
            box.low[axis] = fmin(box.low[axis], vertices[3 * (size_t)corners[i] + axis]);
            box.high[axis] = fmax(box.high[axis], vertices[3 * (size_t)corners[i] + axis]);
        }
    }
    return box;
}

static size_t corner_count(const mesh_file *mesh) {
    return mesh->triangles.size / sizeof(uint32_t);
}

static double longest_side(bounds box) {
    return fmax(box.high[0] - box.low[0], fmax(box.high[1] - box.low[1], box.high[2] - box.low[2]));
}

static void resize(mesh_file *mesh, double scale, double fit) {
    bounds box = bounds_of(mesh, 0, corner_count(mesh));
    float *values = (float *)(void *)mesh->vertices.data;
    scale = fit > 0 && longest_side(box) > 0 ? fit / longest_side(box) : scale;
    for (size_t i = 0; i < mesh->vertices.size / sizeof *values; i++)
        values[i] =
            (float)(scale * (values[i] - (fit > 0 ? (box.low[i % 3] + box.high[i % 3]) / 2 : 0)));
}

static double item_of(const json_t *array, int index) {
    return json_number_value(json_array_get(array, (size_t)index));
}

static void warn_if_useless(const mesh_file *mesh, const json_t *command, const json_t *params) {
    const json_t *position = json_object_get(command, "position"),
                 *size = json_object_get(params, "size");
    bool touches =
        json_object_get(command, "rotation") != NULL; /* then its bounds say too little */
    for (size_t first = 0; !touches && first < corner_count(mesh); first += 3) {
        bounds box = bounds_of(mesh, first, first + 3);
        touches = true;
        for (int axis = 0; axis < 3; axis++)
            touches &= box.high[axis] + item_of(position, axis) > 0 &&
                       box.low[axis] + item_of(position, axis) < item_of(size, axis);
    }
    double side = longest_side(bounds_of(mesh, 0, corner_count(mesh)));
    double suggested = fmin(item_of(size, 0), fmin(item_of(size, 1), item_of(size, 2))) / 2;
    if (!touches)
        cli_warn("warning: the mesh is %.4g m long and lies wholly outside the tank, which is %g x "
                 "%g x %g m; if the file is not in metres, try --fit %.2g",
                 side, item_of(size, 0), item_of(size, 1), item_of(size, 2), suggested);
    else if (side < json_number_value(json_object_get(params, "spacing")))
        cli_warn(
            "warning: the mesh is %.4g m long, which is less than one particle; try --fit %.2g",
            side, suggested);
}

static json_t *with_geometry(json_t *command, const mesh_file *mesh) {
    json_t *vertices = json_array(), *triangles = json_array();
    for (size_t i = 0; i < mesh->vertices.size / sizeof(float); i++)
        vertices = wire_with_item(
            vertices,
            json_real(
                fmin(fmax(((const float *)(const void *)mesh->vertices.data)[i], -1e38), 1e38)));
    for (size_t i = 0; i < corner_count(mesh); i++)
        triangles = wire_with_item(
            triangles, json_integer(((const uint32_t *)(const void *)mesh->triangles.data)[i]));
    return wire_with(wire_with(command, "vertices", vertices), "triangles", triangles);
}

/* A fitted mesh goes to the middle of the tank, unless it is told where. */
static int describe(const cli_call *call, const json_t *params, json_t *command) {
    const json_t *size = json_object_get(params, "size");
    double share = call->flags.fit ? 0.5 : 0;
    char word[256];
    snprintf(word, sizeof word, "position=%.9g,%.9g,%.9g", share * item_of(size, 0),
             share * item_of(size, 1), share * item_of(size, 2));
    if (call->flags.position)
        snprintf(word, sizeof word, "position=%s", call->flags.position);
    int status = cli_assign(command, word, NULL);
    for (int i = 1; i < call->count && status == FLAGS_GO_ON; i++)
        status = cli_assign(command, call->words[i], NULL);
    return status;
}

static int upload(const cli_call *call, const mesh_file *mesh, const json_t *info) {
    const json_t *params = json_object_get(info, "params");
    json_t *command =
        json_pack("{ss ss ss}", "op", "collider", "name", call->flags.name, "shape", "mesh");
    int status = command ? describe(call, params, command)
                         : flags_misuse(CLI_PROGRAM, "--name is not UTF-8");
    if (status == FLAGS_GO_ON) {
        command = with_geometry(command, mesh);
        char *text = json_dumps(command, JSON_COMPACT | JSON_REAL_PRECISION(FLOAT_DIGITS));
        decant_error error = {.message = "out of memory"};
        json_t *reply =
            cli_read_answer(text ? decant_command(call->client, text, &error) : NULL, &error);
        if (command && (reply || error.status == 400))
            warn_if_useless(mesh, command, params);
        status = !reply ? EXIT_FAILURE : call->flags.json ? cli_print_json(reply, 0) : EXIT_SUCCESS;
        if (reply && !call->flags.json)
            printf("%s: %zu triangles\n", call->flags.name, corner_count(mesh) / 3);
        json_decref(reply);
        free(text);
    }
    json_decref(command);
    return status;
}

int cli_mesh(const cli_call *call) {
    double scale = 1, fit = 0;
    if (!call->flags.name)
        return flags_misuse(CLI_PROGRAM, "mesh needs --name NAME");
    if (call->flags.scale && call->flags.fit)
        return flags_misuse(CLI_PROGRAM, "give --scale or --fit, not both");
    if (!cli_read_real("scale", call->flags.scale, 1e-12, 1e12, &scale) ||
        !cli_read_real("fit", call->flags.fit, 1e-5, 1e5, &fit))
        return EXIT_USAGE;
    mesh_file mesh = {0};
    failure why;
    decant_error error;
    bool ok =
        mesh_file_read(call->words[0], &mesh, &why) &&
        (corner_count(&mesh) / 3 <= PBF_MOST_TRIANGLES ||
         FAIL(&why, FAILURE_TOO_LARGE, "%.300s has %zu triangles, and the limit is %d; decimate it",
              call->words[0], corner_count(&mesh) / 3, PBF_MOST_TRIANGLES));
    json_t *info = ok ? cli_read_answer(decant_session_info(call->client, &error), &error) : NULL;
    if (info)
        resize(&mesh, scale, fit);
    int status = !ok ? cli_fail(why.message) : info ? upload(call, &mesh, info) : EXIT_FAILURE;
    json_decref(info);
    mesh_file_free(&mesh);
    return status;
}
