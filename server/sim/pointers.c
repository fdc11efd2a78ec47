#include "sim/pointers.h"

#include <string.h>

static bool matches(const sim_pointer *pointer, uint64_t owner, const char *name) {
    return pointer->owner == owner && (!name || !strcmp(pointer->name, name));
}

bool sim_pointers_place(sim_pointers *pointers, uint64_t owner, const pointer_arguments *arguments,
                        failure *why) {
    size_t index = 0;
    while (index < pointers->count && !matches(&pointers->items[index], owner, arguments->name))
        index++;
    if (index == SIM_MOST_POINTERS)
        return FAIL(why, FAILURE_TOO_MANY, "a session holds at most %d pointers; remove one first",
                    SIM_MOST_POINTERS);
    bool is_new = index == pointers->count;
    if (is_new && arguments->radius == 0)
        return FAIL(why, FAILURE_INVALID, "radius is missing; the new pointer \"%s\" needs one",
                    arguments->name);
    sim_pointer *pointer = &pointers->items[index];
    for (int axis = 0; axis < 3; axis++)
        pointer->to[axis] = (float)arguments->position[axis];
    if (arguments->radius > 0)
        pointer->radius = (float)arguments->radius;
    if (is_new) {
        pointers->count++;
        pointer->owner = owner;
        memcpy(pointer->name, arguments->name, sizeof pointer->name);
        memcpy(pointer->from, pointer->to, sizeof pointer->from);
    }
    return true;
}

bool sim_pointers_remove(sim_pointers *pointers, uint64_t owner, const char *name) {
    size_t before = pointers->count;
    pointers->count = 0;
    for (size_t i = 0; i < before; i++)
        if (!matches(&pointers->items[i], owner, name))
            pointers->items[pointers->count++] = pointers->items[i];
    return pointers->count < before;
}

void sim_pointers_arrive(sim_pointers *pointers) {
    for (size_t i = 0; i < pointers->count; i++)
        memcpy(pointers->items[i].from, pointers->items[i].to, sizeof pointers->items[i].from);
}
