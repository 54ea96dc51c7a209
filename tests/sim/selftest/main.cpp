#include "harness.h"

int main(int argc, char **argv) {
  if (argc != 2 || !cases.count(argv[1])) {
    std::fprintf(stderr, "usage: %s CASE\n", argv[0]);
    return 2;
  }
  for (const char *name :
       {"CUSIM_SLOWDOWN", "CUSIM_MEMORY", "CUSIM_INIT_DELAY", "CUSIM_DRIVER_VERSION"}) {
    unsetenv(name);
  }
  cases[argv[1]]();
}
