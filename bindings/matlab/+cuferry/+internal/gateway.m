function varargout = gateway(varargin)
%GATEWAY Call the MEX file. The first call explains, as the host would not, why it is missing or cannot be loaded.
persistent loaded
if isempty(loaded)
    checkLoads(fileparts(mfilename('fullpath')));
    loaded = true;
end
[varargout{1:nargout}] = cuferry.internal.native(varargin{:});
end

function checkLoads(folder)
mexFile = fullfile(folder, ['native.' mexext()]);
if ~isfile(mexFile)
    error('cuferry:build', 'cuferry''s MEX gateway %s has not been compiled. Run cuferry.build first.', mexFile);
end
try
    cuferry.internal.native('load');
catch failure
    error('cuferry:build', ['cuferry looked for its native library at %s, and cannot use it: %s\nUnpack ' ...
        'cuferry''s MATLAB archive afresh, run cuferry.build, then restart.'], ...
        fullfile(folder, cuferry.internal.libraryName()), failure.message);
end
end
