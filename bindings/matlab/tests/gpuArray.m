classdef gpuArray
    % Stands in for the Parallel Computing Toolbox's class, which Octave lacks.
end
