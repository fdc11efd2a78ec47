#pragma once

#include <stddef.h>

/* About; libwebsockets keeps the struct to itself. */
enum { LWS_SOCKET_BYTES = 1024 };

/* Starts to load all of it at once, where reading it would miss the cache line by line. The size
 * is not 0. */
static inline void prefetch(const void *start, size_t size) {
    enum { LINE_BYTES = 64 };
    for (size_t at = 0; at < size + LINE_BYTES - 1; at += LINE_BYTES) {
        __builtin_prefetch((const char *)start + (at < size ? at : size - 1));
        __asm__ volatile(""); /* or gcc drops a function that does nothing else */
    }
}
