//go:build cuda

/* The driver functions that gorgonia.org/cu mentions and cuferry never calls. They exist so that the library
 * links without a driver; to use one, move it to FORWARDED in bind.c. */
#include "bind.h"

#define UNUSED(name)                                     \
    CUresult unused_##name(void) __asm__(NAME_OF(name)); \
    CUresult unused_##name(void) { return CUDA_ERROR_NOT_SUPPORTED; }

UNUSED(cuArray3DCreate) UNUSED(cuArray3DGetDescriptor) UNUSED(cuArrayCreate) UNUSED(cuArrayDestroy)
UNUSED(cuArrayGetDescriptor) UNUSED(cuCtxCreate) UNUSED(cuCtxDestroy) UNUSED(cuCtxDisablePeerAccess)
UNUSED(cuCtxEnablePeerAccess) UNUSED(cuCtxGetApiVersion) UNUSED(cuCtxGetCacheConfig) UNUSED(cuCtxGetCurrent)
UNUSED(cuCtxGetDevice) UNUSED(cuCtxGetFlags) UNUSED(cuCtxGetLimit) UNUSED(cuCtxGetSharedMemConfig)
UNUSED(cuCtxGetStreamPriorityRange) UNUSED(cuCtxResetPersistingL2Cache) UNUSED(cuCtxSetCacheConfig)
UNUSED(cuCtxSetCurrent) UNUSED(cuCtxSetLimit) UNUSED(cuCtxSetSharedMemConfig) UNUSED(cuCtxSynchronize)
UNUSED(cuDeviceCanAccessPeer) UNUSED(cuDeviceGetP2PAttribute) UNUSED(cuDeviceGetUuid)
UNUSED(cuDevicePrimaryCtxGetState) UNUSED(cuDevicePrimaryCtxReset) UNUSED(cuDevicePrimaryCtxSetFlags)
UNUSED(cuFuncSetCacheConfig) UNUSED(cuFuncSetSharedMemConfig)
UNUSED(cuGraphAddChildGraphNode) UNUSED(cuGraphAddDependencies) UNUSED(cuGraphAddEmptyNode) UNUSED(cuGraphAddHostNode)
UNUSED(cuGraphAddKernelNode) UNUSED(cuGraphAddMemcpyNode) UNUSED(cuGraphAddMemsetNode) UNUSED(cuGraphClone)
UNUSED(cuGraphCreate) UNUSED(cuGraphDestroy) UNUSED(cuGraphDestroyNode) UNUSED(cuGraphExecDestroy)
UNUSED(cuGraphGetEdges) UNUSED(cuLinkAddData) UNUSED(cuLinkAddFile) UNUSED(cuLinkComplete) UNUSED(cuLinkCreate)
UNUSED(cuLinkDestroy) UNUSED(cuMemAdvise) UNUSED(cuMemAllocManaged) UNUSED(cuMemAllocPitch) UNUSED(cuMemFreeHost)
UNUSED(cuMemGetAddressRange) UNUSED(cuMemPrefetchAsync) UNUSED(cuMemcpy) UNUSED(cuMemcpy2D)
UNUSED(cuMemcpy2DUnaligned) UNUSED(cuMemcpy3D) UNUSED(cuMemcpy3DAsync) UNUSED(cuMemcpy3DPeer)
UNUSED(cuMemcpy3DPeerAsync) UNUSED(cuMemcpyAsync) UNUSED(cuMemcpyAtoA) UNUSED(cuMemcpyAtoD) UNUSED(cuMemcpyAtoH)
UNUSED(cuMemcpyAtoHAsync) UNUSED(cuMemcpyDtoA) UNUSED(cuMemcpyDtoD) UNUSED(cuMemcpyDtoDAsync) UNUSED(cuMemcpyDtoH)
UNUSED(cuMemcpyHtoA) UNUSED(cuMemcpyHtoAAsync) UNUSED(cuMemcpyHtoD) UNUSED(cuMemcpyPeer) UNUSED(cuMemcpyPeerAsync)
UNUSED(cuMemsetD16) UNUSED(cuMemsetD16Async) UNUSED(cuMemsetD2D16) UNUSED(cuMemsetD2D16Async) UNUSED(cuMemsetD2D32)
UNUSED(cuMemsetD2D32Async) UNUSED(cuMemsetD2D8) UNUSED(cuMemsetD2D8Async) UNUSED(cuMemsetD32) UNUSED(cuMemsetD32Async)
UNUSED(cuMemsetD8) UNUSED(cuModuleGetGlobal) UNUSED(cuModuleGetSurfRef) UNUSED(cuModuleGetTexRef) UNUSED(cuModuleLoad)
UNUSED(cuModuleLoadFatBinary)
UNUSED(cuOccupancyMaxActiveBlocksPerMultiprocessor) UNUSED(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
UNUSED(cuPointerSetAttribute) UNUSED(cuStreamAttachMemAsync) UNUSED(cuStreamCreateWithPriority)
UNUSED(cuStreamGetFlags) UNUSED(cuStreamGetPriority) UNUSED(cuStreamQuery) UNUSED(cuStreamWaitEvent)
UNUSED(cuStreamWaitValue32) UNUSED(cuStreamWriteValue32) UNUSED(cuSurfRefGetArray) UNUSED(cuSurfRefSetArray)
UNUSED(cuTexRefGetAddress) UNUSED(cuTexRefGetAddressMode) UNUSED(cuTexRefGetArray) UNUSED(cuTexRefGetBorderColor)
UNUSED(cuTexRefGetFilterMode) UNUSED(cuTexRefGetFlags) UNUSED(cuTexRefGetFormat) UNUSED(cuTexRefGetMaxAnisotropy)
UNUSED(cuTexRefSetAddress) UNUSED(cuTexRefSetAddress2D) UNUSED(cuTexRefSetAddressMode) UNUSED(cuTexRefSetArray)
UNUSED(cuTexRefSetBorderColor) UNUSED(cuTexRefSetFilterMode) UNUSED(cuTexRefSetFlags) UNUSED(cuTexRefSetFormat)
UNUSED(cuTexRefSetMaxAnisotropy) UNUSED(cuTexRefSetMipmapFilterMode) UNUSED(cuTexRefSetMipmapLevelBias)
UNUSED(cuTexRefSetMipmapLevelClamp)
