/* Go's build cache watches only this folder, so CMake lays the real header over this file. */
#include "../include/cuferry.h"
