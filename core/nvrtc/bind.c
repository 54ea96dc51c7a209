//go:build cuda

#include "bind.h"

#include <stdlib.h>

#define FIND(pointer, name) (*(void **)&(pointer) = find(library, "nvrtc" name))

int bind_compiler(void *library, void *(*find)(void *library, const char *name), compiler *c) {
    int (*version)(int *, int *), (*count_targets)(int *), (*list_targets)(int *);
    return FIND(version, "Version") && FIND(count_targets, "GetNumSupportedArchs") &&
           FIND(list_targets, "GetSupportedArchs") && FIND(c->create, "CreateProgram") &&
           FIND(c->compile, "CompileProgram") && FIND(c->destroy, "DestroyProgram") &&
           FIND(c->size[COMPILER_LOG], "GetProgramLogSize") && FIND(c->get[COMPILER_LOG], "GetProgramLog") &&
           FIND(c->size[COMPILER_PTX], "GetPTXSize") && FIND(c->get[COMPILER_PTX], "GetPTX") &&
           FIND(c->size[COMPILER_CUBIN], "GetCUBINSize") && FIND(c->get[COMPILER_CUBIN], "GetCUBIN") &&
           FIND(c->error_name, "GetErrorString") && version(&c->major, &c->minor) == 0 && c->major >= 12 &&
           count_targets(&c->target_count) == 0 && c->target_count > 0 && c->target_count <= COMPILER_MOST_TARGETS &&
           list_targets(c->targets) == 0;
}

const char *run_compiler(const compiler *c, const char *source, char **options, int count, compilation *made) {
    enum { OUT_OF_MEMORY = 1 };
    void *program;
    int result = c->create(&program, source, "kernel.cu", 0, NULL, NULL);
    if (result) return c->error_name(result);
    result = c->compile(program, count, options);
    for (int i = 0; i < COMPILER_PRODUCTS && (i == COMPILER_LOG || !result); i++) {
        size_t bytes = 0;
        if (c->size[i](program, &bytes) || bytes == 0) continue;
        made->products[i] = malloc(bytes);
        if (!made->products[i]) result = OUT_OF_MEMORY;
        else if (c->get[i](program, made->products[i]) == 0) made->bytes[i] = bytes;
    }
    c->destroy(&program);
    return result ? c->error_name(result) : NULL;
}
