#include "base/address.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

bool address_parse(const char *text, size_t size, address *out) {
    char whole[ADDRESS_TEXT_SIZE];
    if (size >= sizeof whole)
        return false;
    snprintf(whole, sizeof whole, "%.*s", (int)size, text);
    bool bracketed = whole[0] == '[';
    const char *host = whole + bracketed;
    size_t length = strspn(host, bracketed ? HOST_CHARACTERS ":%" : HOST_CHARACTERS);
    if (!length || length >= sizeof out->host || (bracketed && host[length] != ']'))
        return false;
    const char *rest = host + length + bracketed;
    int64_t port = ADDRESS_NO_PORT;
    if (*rest && (*rest != ':' || !text_to_integer(rest + 1, 0, UINT16_MAX, &port)))
        return false;
    snprintf(out->host, sizeof out->host, "%.*s", (int)length, host);
    out->port = (int)port;
    return true;
}

void address_write(const address *where, char text[ADDRESS_TEXT_SIZE]) {
    bool bracketed = strchr(where->host, ':') != NULL;
    snprintf(text, ADDRESS_TEXT_SIZE, "%s%s%s:%d", bracketed ? "[" : "", where->host,
             bracketed ? "]" : "", where->port);
}
