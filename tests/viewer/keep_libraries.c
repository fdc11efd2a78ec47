/* Linked into decant-view under AddressSanitizer. Mesa's driver is unloaded before the check for
 * leaks, and all that its globals still held would count as one. */
#include <dlfcn.h>

int dlclose(void *handle) {
    (void)handle;
    return 0;
}
