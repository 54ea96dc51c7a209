/* What only Windows can get wrong. The DLL is loaded by hand, as MATLAB, Python and Java do. */
#include <cuferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define FIND(name) ((__typeof__(&name))(void (*)(void))GetProcAddress(library, #name))
#define CHECK(condition) \
    if (!(condition)) printf("line %d: %s does not hold\n", __LINE__, #condition), exit(1)

static HMODULE library;
static const double points[2][2] = {{0, 0}, {3, 4}};

static int distances(const double *in, double *out) { return FIND(distanceMatrix)(in, 2, 2, out); }

static int last_error_has(const char *phrase) { return strstr(FIND(cuferry_last_error)(), phrase) != NULL; }

/* A host with another C runtime changes the system's variables, and never those of ours. */
static void the_environment_is_the_systems(void) {
    double out[4];
    SetEnvironmentVariableW(L"CUFERRY_DEVICE", L"no such c\u00e4rd");
    CHECK(distances(points[0], out) == CUFERRY_NO_SUCH_DEVICE && last_error_has("no such c\xc3\xa4rd"));
    SetEnvironmentVariableW(L"CUFERRY_DEVICE", L"cpu");
    CHECK(distances(points[0], out) == CUFERRY_OK && out[1] == 5);
}

static void bad_memory_is_an_error(void) {
    double *page = VirtualAlloc(NULL, 4096, MEM_RESERVE, PAGE_NOACCESS), out[4];
    CHECK(distances(page, out) == CUFERRY_BAD_ARGUMENT && last_error_has("not mapped"));
    CHECK(VirtualAlloc(page, 4096, MEM_COMMIT, PAGE_READONLY));
    CHECK(distances(points[0], page) == CUFERRY_BAD_ARGUMENT && last_error_has("read-only"));
    VirtualFree(page, 0, MEM_RELEASE);
}

static void the_library_outlives_free_library(void) {
    double out[4] = {0};
    CHECK(FreeLibrary(library) && GetModuleHandleW(L"cuferry.dll") == library);
    CHECK(distances(points[0], out) == CUFERRY_OK && out[2] == 5);
}

int main(void) {
    CHECK(library = LoadLibraryW(L"cuferry.dll"));
    the_environment_is_the_systems();
    bad_memory_is_an_error();
    the_library_outlives_free_library();
    return 0;
}
