#include "_cgo_export.h"

int cuferry_parse_bytes(const char *text, uint64_t *bytes) { ENTER_GO(goParseBytes, ADDRESS(text), ADDRESS(bytes)); }

int cuferry_last_report(cuferry_report *report) { ENTER_GO(goLastReport, ADDRESS(report)); }

int cuferry_device_count(int32_t *count) { ENTER_GO(goDeviceCount, ADDRESS(count)); }

int cuferry_get_device(int32_t index, cuferry_device *device) { ENTER_GO(goGetDevice, index, ADDRESS(device)); }

int cuferry_check_gpu(void) { ENTER_GO(goCheckGPU); }

int cuferry_alloc_pinned(uint64_t bytes, void **pointer) { ENTER_GO(goAllocPinned, bytes, ADDRESS(pointer)); }

int cuferry_free_pinned(void *pointer) { ENTER_GO(goFreePinned, ADDRESS(pointer)); }

int cuferry_alloc_gpu(uint64_t bytes, int32_t gpu, void **pointer) { ENTER_GO(goAllocGPU, bytes, gpu, ADDRESS(pointer)); }

int cuferry_free_gpu(void *pointer) { ENTER_GO(goFreeGPU, ADDRESS(pointer)); }

int cuferry_find_gpu(const void *pointer, int32_t *gpu) { ENTER_GO(goFindGPU, ADDRESS(pointer), ADDRESS(gpu)); }

int cuferry_release_pools(void) { ENTER_GO(goReleasePools); }
