% Runs each built-in operation on data whose answer is known, and fails unless every value is right.
tell = @(name) fprintf('%s: right on %s\n', name, getfield(cuferry.lastReport(), 'device'));

% Points along a line, 5 apart.
along = (0:599)';
assert(isequal(cuferry.distanceMatrix(along * [3 4]), 5 * abs(along - along')));
tell('distances');

keys = uint32(mod(mod(0:99999, 9973) * 2654435761, 2^32));
[sorted, order] = cuferry.sort(keys);
[~, expected] = sort(keys);
assert(isequal(order, expected) && isequal(sorted, keys(expected)));
tell('sort');

flat = ones(1, 10000, 'single');
assert(isequal(cuferry.conv(flat, flat), [1:10000, 9999:-1:1]));
tell('convolution');

% Unit cosines at bins 2, 3 and 5 of 16 have an FFT of 8 at those bins and their mirrors, and of 0 elsewhere.
B = cuferry.bispectrum(sum(cos(pi * [2; 3; 5] * (0:16 * 50 - 1) / 8)), 16, 'magnitude');
F = [0 0 8 8 0 8 0 0 0 0 0 8 0 8 8 0];
errors = B - F' .* F .* F(mod((0:15)' + (0:15), 16) + 1);
assert(isequal(size(B), [16 16 50]) && all(abs(errors(:)) < 1e-8));
tell('bispectrum');
