#pragma once

#include "renderer.h"

/* Pour, ice and shake. */
extern const renderer_key SPRING_KEYS[];
