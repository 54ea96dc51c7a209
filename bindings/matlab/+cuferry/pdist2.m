function D = pdist2(X, Y, varargin)
%PDIST2 Distances between two sets of points.
%   D = CUFERRY.PDIST2(X, Y) returns the Euclidean distance from each row of X (M-by-P) to each row of Y (N-by-P)
%   as an M-by-N matrix. D is single if X or Y is, and otherwise double.
%
%   D = CUFERRY.PDIST2(X, Y, DISTANCE) takes 'euclidean' or 'squaredeuclidean'.
%
%   D = CUFERRY.PDIST2(..., NAME, VALUE) takes the options of CUFERRY.OPTIONS.
%
%   Example:
%      D = cuferry.pdist2([0 0; 3 4], [6 8], 'euclidean', 'Device', 'cpu')
%
%   See also CUFERRY.DISTANCEMATRIX, CUFERRY.OPTIONS, CUFERRY.LASTREPORT.
if nargin < 2
    error('cuferry:badArgument', 'pdist2 needs two matrices, X and Y.');
end
X = cuferry.internal.realMatrix('X', X);
Y = cuferry.internal.realMatrix('Y', Y);
if size(X, 2) ~= size(Y, 2)
    error('cuferry:badArgument', 'X has %d columns and Y has %d, but they must have the same number.', ...
        size(X, 2), size(Y, 2));
end
if isa(X, 'single') || isa(Y, 'single')
    X = single(X);
    Y = single(Y);
end
[metric, pairs] = cuferry.internal.parseDistance(varargin);
D = cuferry.internal.gateway('cdist', X, Y, metric, cuferry.internal.parseOptions(pairs));
end
