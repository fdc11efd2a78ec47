#include "kinds/kind.h"
#include "kinds/pbf.h"
#include "kinds/pool.h"
#include "kinds/smear.h"
#include "kinds/spring.h"
#include "kinds/strands.h"

#include <string.h>

const kind_table *const KINDS[] = {
    &PBF_KIND, &SPRING_KIND, &POOL_KIND, &SMEAR_KIND, &STRANDS_KIND,
};
const size_t KIND_COUNT = COUNT_OF(KINDS);

const kind_table *kind_find(const char *name, failure *why) {
    text_hint hint = {.wrong = name};
    for (size_t k = 0; k < KIND_COUNT; k++) {
        if (!strcmp(KINDS[k]->name, name))
            return KINDS[k];
        text_hint_offer(&hint, KINDS[k]->name);
    }
    failure_set(why, FAILURE_INVALID, "unknown kind \"%.64s\"; %s", name,
                text_hint_sentence(&hint));
    return NULL;
}

const kind_preset *kind_find_preset(const char *name, const kind_table **kind, failure *why) {
    text_hint hint = {.wrong = name};
    for (size_t k = 0; k < KIND_COUNT; k++) {
        for (size_t i = 0; i < KINDS[k]->preset_count; i++) {
            const kind_preset *preset = &KINDS[k]->presets[i];
            if (!strcmp(preset->name, name)) {
                *kind = KINDS[k];
                return preset;
            }
            text_hint_offer(&hint, preset->name);
        }
    }
    failure_set(why, FAILURE_INVALID, "unknown preset \"%.64s\"; %s", name,
                text_hint_sentence(&hint));
    return NULL;
}
