function checkGpu()
%CHECKGPU Say why no GPU can be used.
%   CUFERRY.CHECKGPU() raises an error such as cuferry:noDriver, unless there is a GPU that cuferry can use.
%
%   See also CUFERRY.DEVICES.
cuferry.internal.gateway('check_gpu');
end
