#include "headless.h"

#include <string.h>

void headless_close(headless *self) {
    eglMakeCurrent(self->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    if (self->context)
        eglDestroyContext(self->display, self->context);
    eglTerminate(self->display);
}

static bool open_on(headless *self, EGLenum platform, void *device) {
    static const EGLint CONFIG[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                                    EGL_OPENGL_BIT, EGL_NONE};
    static const EGLint CONTEXT[] = {EGL_CONTEXT_MAJOR_VERSION,
                                     3,
                                     EGL_CONTEXT_MINOR_VERSION,
                                     3,
                                     EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                     EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                                     EGL_NONE};
    *self = (headless){.display = eglGetPlatformDisplayEXT(platform, device, NULL)};
    if (!self->display || !eglInitialize(self->display, NULL, NULL))
        return false;
    EGLConfig config = NULL;
    EGLint count = 0;
    if (eglBindAPI(EGL_OPENGL_API) && eglChooseConfig(self->display, CONFIG, &config, 1, &count) &&
        count)
        self->context = eglCreateContext(self->display, config, EGL_NO_CONTEXT, CONTEXT);
    if (self->context &&
        eglMakeCurrent(self->display, EGL_NO_SURFACE, EGL_NO_SURFACE, self->context))
        return true;
    headless_close(self);
    return false;
}

bool headless_open(headless *self, failure *why) {
    /* libepoxy aborts on a function that is not there, so each is asked for first. */
    const char *extensions =
        epoxy_has_egl() ? eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS) : NULL;
    extensions = extensions ? extensions : "";
    if (strstr(extensions, "EGL_MESA_platform_surfaceless") &&
        open_on(self, EGL_PLATFORM_SURFACELESS_MESA, NULL))
        return true;
    EGLDeviceEXT devices[8];
    EGLint count = 0;
    if (strstr(extensions, "EGL_EXT_platform_device") &&
        !eglQueryDevicesEXT(COUNT_OF(devices), devices, &count))
        count = 0;
    for (EGLint i = 0; i < count; i++)
        if (open_on(self, EGL_PLATFORM_DEVICE_EXT, devices[i]))
            return true;
    return FAIL(why, FAILURE_UNAVAILABLE,
                "EGL offers no OpenGL 3.3 without a display; install a driver, such as Debian's "
                "libegl-mesa0 and libgl1-mesa-dri");
}
