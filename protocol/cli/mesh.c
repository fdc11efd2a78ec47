/* decant mesh: sends a file as a collider. */
#include "base/flags.h"
#include "cli/upload.h"
#include "kinds/pbf.h"

#include <math.h>
#include <stdlib.h>

static double item_of(const json_t *array, int index) {
    return json_number_value(json_array_get(array, (size_t)index));
}

static void warn_if_useless(const mesh_file *mesh, const json_t *command, const json_t *params) {
    const json_t *position = json_object_get(command, "position"),
                 *size = json_object_get(params, "size");
    bool touches =
        json_object_get(command, "rotation") != NULL; /* then its bounds say too little */
    for (size_t first = 0; !touches && first < mesh_corner_count(mesh); first += 3) {
        mesh_bounds box = mesh_bounds_of(mesh, first, first + 3);
        touches = true;
        for (int axis = 0; axis < 3; axis++)
            touches &= box.high[axis] + item_of(position, axis) > 0 &&
                       box.low[axis] + item_of(position, axis) < item_of(size, axis);
    }
    double side = mesh_longest_side(mesh_bounds_of(mesh, 0, mesh_corner_count(mesh)));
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

static int send_collider(const cli_call *call, const mesh_file *mesh, const json_t *params) {
    json_t *command =
        json_pack("{ss ss ss}", "op", "collider", "name", call->flags.name, "shape", "mesh");
    int status = command ? describe(call, params, command)
                         : flags_misuse(CLI_PROGRAM, "--name is not UTF-8");
    if (status == FLAGS_GO_ON) {
        warn_if_useless(mesh, command, params);
        status = upload_send(call, json_incref(command), mesh);
    }
    if (status == EXIT_SUCCESS && !call->flags.json)
        printf("%s: %zu triangles\n", call->flags.name, mesh_corner_count(mesh) / 3);
    json_decref(command);
    return status;
}

int cli_mesh(const cli_call *call) {
    if (!call->flags.name)
        return flags_misuse(CLI_PROGRAM, "mesh needs --name NAME");
    return upload_run(call, "pbf", PBF_MOST_TRIANGLES, send_collider);
}
