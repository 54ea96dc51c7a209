% cuferry: computing on an NVIDIA GPU, or on the CPU where that is faster or there is no GPU.
%
% Operations
%   pdist2         - Distances between two sets of points.
%   distanceMatrix - Distances within one set of points.
%
% Devices and set-up
%   devices        - The NVIDIA GPUs of this machine.
%   checkGpu       - Say why no GPU can be used.
%   lastReport     - Where and how the last operation ran.
%   releasePools   - Give back the memory kept between calls.
%   options        - The name-value options that every operation takes.
%   build          - Compile the MEX gateway.
