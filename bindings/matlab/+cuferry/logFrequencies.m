function f = logFrequencies(lowest, highest, voices)
%LOGFREQUENCIES Frequencies that are evenly spaced in octaves.
%   F = CUFERRY.LOGFREQUENCIES(LOWEST, HIGHEST, VOICES) returns a column of the frequencies LOWEST * 2^(I / VOICES), for
%   I = 0, 1, ..., that do not exceed HIGHEST. VOICES, their number in each octave, is 32 by default.
%
%   Example:
%      f = cuferry.logFrequencies(1, 8, 1)  % 1, 2, 4 and 8
%
%   See also CUFERRY.WAVELETTRANSFORM, CUFERRY.WAVELETBISPECTRUM.
if nargin < 2
    cuferry.internal.fail('badArgument', 'It needs LOWEST and HIGHEST.');
end
if nargin < 3 || isempty(voices)
    voices = 32;
end
f = cuferry.internal.gateway('log_frequencies', [cuferry.internal.positive('LOWEST', lowest), ...
    cuferry.internal.positive('HIGHEST', highest), cuferry.internal.positive('VOICES', voices)]);
end
