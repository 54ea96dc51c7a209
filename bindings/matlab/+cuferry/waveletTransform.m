function W = waveletTransform(x, frequencies, varargin)
%WAVELETTRANSFORM Continuous wavelet transform.
%   W = CUFERRY.WAVELETTRANSFORM(X, FREQUENCIES, FS) returns a complex matrix with a row for each frequency and a column
%   for each sample of the vector X. The frequencies may be in any order, above 0 and up to half the sample rate FS,
%   which is 1 by default. A unit cosine has ABS(W) = 1/2 at its own frequency.
%
%   X is real or complex. If it is not a vector, each of its columns is a signal, and its dimensions after the first
%   come last in W. W is single if X is, and otherwise double.
%
%   W = CUFERRY.WAVELETTRANSFORM(..., NAME, VALUE) takes the options of CUFERRY.OPTIONS, and:
%
%   'Wavelet'    'lognormal' (default) or 'morlet'.
%   'F0'         The resolution, 1 by default. Higher is finer in frequency and coarser in time.
%   'Pad'        The length to which zeros extend a signal of N samples, at least N. The default is 2^NEXTPOW2(2 * N).
%   'Precision'  'double' (default), or 'single' to compute in single, which is far faster on a GeForce card. W is
%                then single.
%
%   Example:
%      W = cuferry.waveletTransform(randn(1000, 1), cuferry.logFrequencies(2, 32), 100);  % 129-by-1000
%
%   See also CUFERRY.WAVELETBISPECTRUM, CUFERRY.LOGFREQUENCIES, CUFERRY.OPTIONS.
if nargin < 2
    cuferry.internal.fail('badArgument', 'It needs a signal X and its FREQUENCIES.');
end
[fs, pairs] = cuferry.internal.takeNumbers(varargin, 1);
fs(end + 1) = {[]};
[wavelet, run] = cuferry.internal.parseWavelet(fs{1}, pairs, struct());
x = cuferry.internal.batch('X', x);
frequencies = cuferry.internal.realVector('FREQUENCIES', frequencies);
W = cuferry.internal.gateway('wavelet_transform', wavelet, frequencies, cuferry.internal.share(run), x);
end
