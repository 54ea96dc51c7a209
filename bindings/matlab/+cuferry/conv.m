function w = conv(u, v, varargin)
%CONV Convolution.
%   W = CUFERRY.CONV(U, V) convolves two real or complex vectors, as CONV does. W is single if U or V is, and
%   otherwise double. It is empty if either is. If U is a matrix, each of its columns is convolved with V.
%
%   W = CUFERRY.CONV(U, V, SHAPE) takes 'full' (default), 'same' for the middle LENGTH(U) values, or 'valid' for
%   those that need no padding with zeros. The other values cost nothing.
%
%   W = CUFERRY.CONV(..., NAME, VALUE) takes the options of CUFERRY.OPTIONS, and:
%
%   'Method'  'direct' bounds each value's error by its own terms, 'fft' is faster for long V, and 'auto' (default)
%             takes the faster. With any of them, NaN and Inf reach only the values whose sums hold them.
%
%   Example:
%      w = cuferry.conv([1 2 3 4], [1 10], 'same')
%
%   See also CUFERRY.XCORR, CUFERRY.OPTIONS, CUFERRY.LASTREPORT.
if nargin < 2
    cuferry.internal.fail('badArgument', 'It needs two vectors, U and V.');
end
signals = cuferry.internal.signals('U', u, false);
taps = cuferry.internal.signals('V', v, true);
[shape, pairs] = cuferry.internal.takeChoice('shape', varargin, {'full', 'same', 'valid'});
[method, run] = cuferry.internal.parseMethod(pairs);
w = cuferry.internal.gateway('convolve', signals, taps, false, shape, method, cuferry.internal.share(run));
asRow = isrow(u);
if strcmp(shape, 'full') && size(signals, 2) == 1 && numel(signals) <= numel(taps)
    asRow = isrow(v);
end
if asRow
    w = reshape(w, 1, []);
end
end
