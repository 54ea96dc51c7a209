function count = bispectrumWindows(samples, nfft, hop)
%BISPECTRUMWINDOWS The number of windows in a signal.
%   COUNT = CUFERRY.BISPECTRUMWINDOWS(SAMPLES, NFFT, HOP) returns SIZE(CUFERRY.BISPECTRUM(X, NFFT, HOP), 3) for an X of
%   that many samples. HOP may be left out. For a call with 'Window', give that length as NFFT.
%
%   See also CUFERRY.BISPECTRUM.
if nargin < 2
    cuferry.internal.fail('badArgument', 'It needs SAMPLES and NFFT.');
elseif nargin < 3
    hop = [];
end
count = cuferry.internal.gateway('bispectrum_windows', cuferry.internal.parseWindows(nfft, hop, 0), ...
    cuferry.internal.integer('SAMPLES', samples, 0));
end
