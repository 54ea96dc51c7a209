function testWavelets()
randn('state', 5);
x = randn(1, 40);
f = [1 2.5 2];
g = [1.5; 2.75];
lognormal = @(f0) @(ratio) exp(-(2 * pi * f0 * log(ratio)) .^ 2 / 2);
morlet = @(ratio) exp(-(pi * (ratio - 1)) .^ 2 / 2) - exp(-pi ^ 2 * (ratio .^ 2 + 1) / 2);  % with an f0 of 1/2
assert(cuferry.waveletTransform(x, f / 10), transform(x', f, lognormal(1), 128), 1e-12);
narrow = cuferry.waveletTransform(x', f, 10, 'Precision', 'single');
assert(isa(narrow, 'single'));
assert(double(narrow), transform(x', f, lognormal(1), 128), 1e-4);

% All the lengths differ, so that any exchange of axes would show.
X = complex(randn(40, 1, 4, 2), randn(40, 1, 4, 2));
Y = randn(size(X));
Z = int16(3 * randn(size(X)));
options = {'Wavelet', 'Morlet', 'F0', 0.5, 'Pad', 45};
assert(cuferry.waveletTransform(X, f, 10, options{:}), transform(X, f, morlet, 45), 1e-12);
options = [options, {'Y', Y, 'Z', Z, 'Frequencies2', g}];
B = reference(X, Y, double(Z), f, g, morlet, 45, 12, 7, 0);
assert(size(B), [3 2 5 1 4 2]);
assert(cuferry.waveletBispectrum(X, f, 10, 12, 7, options{:}), B, 1e-12);
[~, trimmed] = reference(X, Y, double(Z), f, g, morlet, 45, 12, 7, 15);
assert(cuferry.waveletBispectrum(X, f, 10, 12, 7, 'bicoherence', options{:}, 'TrimEdges', true), trimmed, 1e-9);
B = reference(x', x', x', f, f, lognormal(1), 128, 20, 20, 0);
assert(cuferry.waveletBispectrum(x, f, 10, 20, 'magnitude'), abs(B), 1e-12);
narrow = cuferry.waveletBispectrum(single(x), f, 10, 20, 'Y', x', 'Z', x);
assert(isa(narrow, 'single'));
assert(double(narrow), B, 1e-6);
assert(size(cuferry.waveletBispectrum(zeros(40, 0), f, 10)), [3 3 1 0]);

triad = sum(cos(2 * pi * [8; 12; 20] * (0:63) / 64 + [0.5; 0.25; 0]));
B = cuferry.waveletBispectrum(triad, [8 12], 64, 'F0', 4, 'Pad', 64);
assert(B(1, 2), exp(0.75i) / 8, 1e-12);
assert(cuferry.logFrequencies(1, 9, 1), [1; 2; 4; 8]);
assert(cuferry.logFrequencies(3, 6), 3 * 2 .^ ((0:32)' / 32), 1e-14);

% The library would take each of these zeros for its default.
assertFails('badArgument', 'waveletTransform: FS', @() cuferry.waveletTransform(x, f, 0));
assertFails('badArgument', 'F0', @() cuferry.waveletTransform(x, f, 10, 'F0', 0));
assertFails('badArgument', 'Pad', @() cuferry.waveletTransform(x, f, 10, 'Pad', 0));
assertFails('badArgument', 'WINDOW', @() cuferry.waveletBispectrum(x, f, 10, 0));
assertFails('badArgument', 'HOP', @() cuferry.waveletBispectrum(x, f, 10, [], 0));

assertFails('badArgument', 'VOICES', @() cuferry.logFrequencies(1, 2, 0));
assertFails('badArgument', 'FREQUENCIES', @() cuferry.waveletBispectrum(x));
assertFails('badArgument', 'vector', @() cuferry.waveletTransform(x, ones(2), 10));
assertFails('badArgument', '5.5', @() cuferry.waveletTransform(x, 5.5, 10));
assertFails('badArgument', '39', @() cuferry.waveletTransform(x, f, 10, 'Pad', 39));
assertFails('badArgument', '41', @() cuferry.waveletBispectrum(x, f, 10, 41));
assertFails('badArgument', 'morlet', @() cuferry.waveletTransform(x, f, 10, 'Wavelet', 'haar'));
assertFails('badArgument', 'mean', @() cuferry.waveletBispectrum(x, f, 10, 'mean'));
assertFails('badArgument', '[40 1 4 2], [40 2] and', @() cuferry.waveletBispectrum(X, f, 10, 'Y', Y(:, 1:2), 'Z', Z));
assertFails('badType', 'complex', @() cuferry.waveletBispectrum(x, f, 10, 'Frequencies2', 1i));
assertFails('badType', 'gather', @() cuferry.waveletTransform(gpuArray(), f, 10));
end

% The sample rate is 10 in both of these.
function W = transform(X, f, wavelet, pad)
bins = 0:pad - 1;
H = wavelet(bins * 10 / pad ./ f(:)) .* (bins > 0 & 2 * bins < pad);
W = ifft(H .* fft(reshape(X, [1, size(X)]), pad, 2), [], 2);
W = reshape(W(:, 1:rows(X), :), [numel(f), size(X)]);
end

function [B, b2] = reference(X, Y, Z, f, g, wavelet, pad, window, hop, cone)
[f, g] = ndgrid(f, g);
pairs = transform(X, f, wavelet, pad) .* transform(Y, g, wavelet, pad);
thirds = transform(Z, f + g, wavelet, pad);
t = 0:rows(X) - 1;
edge = ceil(cone ./ min(f(:), g(:)));
[B, b2] = deal([]);
for start = 0:hop:rows(X) - window
    kept = t >= max(start, edge) & t < min(start + window, rows(X) - edge);
    total = sum(kept .* pairs .* conj(thirds), 2);
    B = [B, total ./ sum(kept, 2)];
    b2 = [b2, abs(total) .^ 2 ./ (sumsq(kept .* pairs, 2) .* sumsq(kept .* thirds, 2))];
end
B(f + g > 5, :) = complex(NaN, NaN);
b2(f + g > 5, :) = NaN;
B = reshape(B, [size(f), size(B)(2:end)]);
b2 = reshape(b2, size(B));
end
