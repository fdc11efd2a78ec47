/* libdecant: makes the session at TARGET, steps it, prints what comes, and deletes it.
 * Build it with: cc follow.c $(pkg-config --cflags --libs decant) */
#include <decant.h>
#include <stdio.h>
#include <stdlib.h>

static bool follow(decant_client *client, decant_decoder *decoder, decant_error *error) {
    if (!decant_create_session(client, "{\"kind\": \"pbf\", \"paused\": true}", error) ||
        !decant_connect(client, error) || !decant_send(client, "{\"op\": \"subscribe\"}", error))
        return false;
    for (;;) {
        decant_message message;
        decant_array position;
        decant_arrival arrival = decant_receive(client, 60, &message, error);
        if (arrival == DECANT_MESSAGE) {
            puts(message.json);
            continue;
        }
        if (arrival != DECANT_FRAME)
            return arrival == DECANT_CLOSED;
        if (decant_decode(decoder, message.data, message.size) != DECANT_DECODED ||
            !decant_decoder_array(decoder, "position", &position))
            return false;
        printf("{\"type\": \"frame\", \"tick\": %d, \"rows\": %zu}\n", (int)message.tick,
               position.rows);
        if (!(message.tick < 3 ? decant_send(client, "{\"op\": \"step\"}", error)
                               : decant_delete_session(client, error)))
            return false;
    }
}

int main(int count, char **words) {
    decant_error error = {.message = "no frame could be decoded"};
    decant_client_def def = {.target = count > 1 ? words[1] : NULL};
    decant_client *client = decant_client_create(&def, &error);
    decant_decoder *decoder = decant_decoder_create();
    bool ok = client && decoder && follow(client, decoder, &error);
    fprintf(stderr, "%s: %s\n", error.code, error.message);
    decant_decoder_destroy(decoder);
    decant_client_destroy(client);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
