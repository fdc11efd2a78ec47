#include "kinds/kind.h"

#include <string.h>

const kind_field *kind_find_field(const kind_table *kind, const char *name, failure *why) {
    text_hint hint = {.wrong = name};
    for (size_t i = 0; i < kind->field_count; i++) {
        if (!strcmp(kind->fields[i].name, name))
            return &kind->fields[i];
        text_hint_offer(&hint, kind->fields[i].name);
    }
    failure_set(why, FAILURE_NOT_FOUND, "%s has no field \"%.64s\"; %s", kind->name, name,
                text_hint_sentence(&hint));
    return NULL;
}

const kind_key *kind_find_key(const kind_record *record, const char *name) {
    for (size_t i = 0; i < record->key_count; i++)
        if (!strcmp(record->keys[i].name, name))
            return &record->keys[i];
    return NULL;
}

bool kind_was_given(const kind_record *record, kind_given given, const char *name) {
    const kind_key *key = kind_find_key(record, name);
    return key && (given >> (key - record->keys) & 1);
}

size_t kind_key_size(const kind_key *key) {
    switch (key->type) {
    case KEY_VECTOR:
        return key->length * sizeof(double);
    case KEY_NAME:
        return TEXT_NAME_SIZE;
    case KEY_LIST:
        return sizeof(int64_t) + key->length * key->item->size;
    default:
        return sizeof(int64_t);
    }
}

void kind_fill_defaults(const kind_record *record, void *values) {
    memset(values, 0, record->size);
    for (size_t i = 0; i < record->key_count; i++) {
        const kind_key *key = &record->keys[i];
        void *value = (char *)values + key->offset;
        if (key->type == KEY_REAL || key->type == KEY_VECTOR)
            memcpy(value, key->fallback, kind_key_size(key));
        else if (key->type != KEY_NAME)
            *(int64_t *)value = (int64_t)key->fallback[0];
    }
}

const kind_key *kind_first_difference(const kind_record *record, const void *a, const void *b) {
    for (size_t i = 0; i < record->key_count; i++) {
        const kind_key *key = &record->keys[i];
        const char *in_a = (const char *)a + key->offset, *in_b = (const char *)b + key->offset;
        if (memcmp(in_a, in_b, kind_key_size(key)) != 0)
            return key;
    }
    return NULL;
}

bool kind_apply_change(const kind_table *kind, const void *params, const kind_change *change,
                       void *changed, failure *why) {
    const char *values = (const char *)(change + 1);
    memcpy(changed, params, kind->params.size);
    for (size_t i = 0; i < kind->params.key_count; i++) {
        const kind_key *key = &kind->params.keys[i];
        if (change->given >> i & 1)
            memcpy((char *)changed + key->offset, values + key->offset, kind_key_size(key));
    }
    return kind->complete(changed, ~(kind_given)0, why);
}
