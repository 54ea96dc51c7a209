function f = bispectrumFrequencies(nfft, fs, bins)
%BISPECTRUMFREQUENCIES The frequency of each row and column of a bispectrum.
%   F = CUFERRY.BISPECTRUMFREQUENCIES(NFFT, FS, BINS) returns the column BINS * FS / NFFT. The sample rate FS is 1 by
%   default, and BINS is 0:NFFT-1. For the columns of a result with 'Bins2', give those as BINS.
%
%   See also CUFERRY.BISPECTRUM, CUFERRY.BICOHERENCE.
if nargin < 1
    cuferry.internal.fail('badArgument', 'It needs NFFT.');
end
if nargin < 2 || isempty(fs)
    fs = 1;
elseif ~isnumeric(fs) || ~isreal(fs) || ~isscalar(fs)
    cuferry.internal.fail('badArgument', 'FS must be one real number.');
end
if nargin < 3
    bins = [];
end
f = cuferry.internal.gateway('bispectrum_frequencies', cuferry.internal.parseWindows(nfft, [], bins), full(double(fs)));
end
