/* HOST:PORT, with an IPv6 host in brackets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define ADDRESS_DEFAULT "127.0.0.1:7450"

enum { ADDRESS_TEXT_SIZE = 272, ADDRESS_NO_PORT = -1 };

typedef struct {
    char host[256]; /* without brackets */
    int port;       /* or ADDRESS_NO_PORT */
} address;

bool address_parse(const char *text, size_t size, address *out);
void address_write(const address *where, char text[ADDRESS_TEXT_SIZE]);
