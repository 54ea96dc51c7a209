function testNeighbours()
X = [0 0; 3 4; 6 8; 0 0];
[D, I] = cuferry.pdist2(X, X, 'Smallest', 99, 'ExcludeSelf', true);
assert(D, [0 5 5 0; 5 5 10 5; 10 5 10 10]);
assert(I, [4 1 2 1; 2 3 1 2; 3 4 4 3]);
assert(cuferry.pdist2(1, 1, 'Smallest', 1, 'ExcludeSelf', true), zeros(0, 1));
assert(nthargout(1:2, @cuferry.pdist2, X, [1 1], 'dot', 'Smallest', 2), {[-14; -7], [3; 2]});

assert(cuferry.pdist([-0.25 2; 1 2], 'haversine'), 1.25, 1e-14);
assert(cellfun(@(name) cuferry.pdist([1 2 0; 4 6 0], name), {'l1', 'Manhattan', 'l2', 'tanimoto'}), [7 7 5 0]);
% These abbreviations would also fit a name that gives way.
assert(cuferry.pdist(X, 'ha', 'P', @(fraction) false), cuferry.pdist(X, 'hamming'));
assert(cuferry.pdist(X, 'L', 0.05), cuferry.pdist(X));

bits = uint8([240; 241; 15]);
assert(cuferry.pdist(bits, 'hamming', 'Packed', true), [1 8 7] / 8);
assert(cuferry.distanceMatrix(bits, 'jaccard', 'Packed', true), [0 0.2 1; 0.2 0 0.875; 1 0.875 0]);
[~, I] = cuferry.pdist2(bits, bits, 'tanimoto', 'Packed', true, 'Smallest', 1, 'ExcludeSelf', true);
assert(I, [2 1 2]);

assertFails('badType', 'must be uint8', @() cuferry.pdist2(bits, bits > 0, 'hamming', 'Packed', true));
assertFails('badArgument', 'not for euclidean', @() cuferry.pdist(bits, 'Packed', true));
assertFails('badArgument', 'true or false', @() cuferry.pdist(bits, 'Packed', 2));
assertFails('badArgument', '4 rows and Y has 1', @() cuferry.pdist2(X, [1 1], 'Smallest', 1, 'ExcludeSelf', true));
assertFails('badArgument', 'only with', @() cuferry.pdist2(X, X, 'ExcludeSelf', true));
assertFails('badArgument', 'takes 2 columns', @() cuferry.pdist(X', 'haversine'));
end
