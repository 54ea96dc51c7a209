function D = distanceMatrix(X, varargin)
%DISTANCEMATRIX Distances within one set of points.
%   D = CUFERRY.DISTANCEMATRIX(X) returns the Euclidean distances between the rows of X (M-by-P) as an M-by-M
%   matrix, like SQUAREFORM(PDIST(X)): exactly symmetric, with a zero diagonal. D is single if X is.
%
%   D = CUFERRY.DISTANCEMATRIX(X, DISTANCE) takes the distances of CUFERRY.PDIST2.
%
%   D = CUFERRY.DISTANCEMATRIX(..., NAME, VALUE) takes the options of CUFERRY.OPTIONS.
%
%   Example:
%      D = cuferry.distanceMatrix([0 0; 3 4; 6 8])
%
%   See also CUFERRY.PDIST2, CUFERRY.OPTIONS, CUFERRY.LASTREPORT.
if nargin < 1
    error('cuferry:badArgument', 'distanceMatrix needs a matrix X.');
end
X = cuferry.internal.realMatrix('X', X);
[metric, pairs] = cuferry.internal.parseDistance(varargin);
D = cuferry.internal.gateway('distance_matrix', X, metric, cuferry.internal.parseOptions(pairs));
end
