function windows = parseWindows(nfft, hop, bins, bins2, window)
%PARSEWINDOWS Check the windows and bins of a bispectrum, for the gateway. An empty or missing argument is the default.
if nargin < 4
    [bins2, window] = deal([]);
end
nfft = cuferry.internal.integer('NFFT', nfft, 1);
windows = struct('nfft', nfft, 'window', cuferry.internal.optionalLength('Window', window), ...
    'hop', cuferry.internal.optionalLength('HOP', hop));
[windows.firstBin, windows.endBin] = parseBins('Bins', bins, 0, nfft);
[windows.firstBin2, windows.endBin2] = parseBins('Bins2', bins2, [], []);
end

function [first, past] = parseBins(name, bins, first, past)
if ~isequal(size(bins), [0 0])
    if ~cuferry.internal.isWhole(bins) || ~isvector(bins) || any(diff(double(bins)) ~= 1)
        cuferry.internal.fail('badArgument', '%s must be consecutive integers, such as 0:63 or -32:31.', name);
    end
    first = double(bins(1));
    past = double(bins(end)) + 1;
end
end
