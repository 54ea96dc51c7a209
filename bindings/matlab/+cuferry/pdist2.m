function [D, I] = pdist2(X, Y, varargin)
%PDIST2 Distances between two sets of points, or only the smallest.
%   D = CUFERRY.PDIST2(X, Y) returns the Euclidean distance from each row of X (M-by-P) to each row of Y (N-by-P)
%   as an M-by-N matrix. D is single if X or Y is, and otherwise double.
%
%   D = CUFERRY.PDIST2(X, Y, DISTANCE, PARAMETER, NAME, VALUE) takes the further arguments of CUFERRY.PDIST. A
%   PARAMETER that is left out is estimated from X alone.
%
%   [D, I] = CUFERRY.PDIST2(..., 'Smallest', K) returns the K smallest distances in each column, and the rows of X at
%   those distances, without forming the whole matrix. Both are MIN(K, M)-by-N: ascending, ties to the lower row, NaN
%   last. For a single row Y, both are columns.
%
%   [D, I] = CUFERRY.PDIST2(X, X, ..., 'Smallest', K, 'ExcludeSelf', true) leaves row J of X out of column J, but not
%   its duplicates. Both results then have MIN(K, M-1) rows.
%
%   Example:
%      D = cuferry.pdist2([0 0; 3 4], [6 8], 'euclidean', 'Device', 'cpu')
%
%   See also CUFERRY.PDIST, CUFERRY.DISTANCEMATRIX, CUFERRY.OPTIONS, CUFERRY.LASTREPORT.
if nargin < 2
    cuferry.internal.fail('badArgument', 'It needs two matrices, X and Y.');
end
if any(cellfun(@(value) isequal(strcmpi(value, 'Largest'), true), varargin))
    cuferry.internal.fail('badArgument', ...
        '''Largest'' is not supported. Take the first rows of cuferry.sort(cuferry.pdist2(X, Y), 1, ''descend'').');
end
X = cuferry.internal.realMatrix('X', X);
Y = cuferry.internal.realMatrix('Y', Y);
if size(X, 2) ~= size(Y, 2)
    cuferry.internal.fail('badArgument', 'X has %d columns and Y has %d, but they must have the same number.', ...
        size(X, 2), size(Y, 2));
end
[metric, run, own] = cuferry.internal.parseDistance(varargin, {X, Y}, struct('Smallest', [], 'ExcludeSelf', false));
metric.excludeSelf = cuferry.internal.trueOrFalse('ExcludeSelf', own.ExcludeSelf);
if metric.excludeSelf && isempty(own.Smallest)
    cuferry.internal.fail('badArgument', '''ExcludeSelf'' works only with the option ''Smallest''.');
elseif metric.excludeSelf && size(X, 1) ~= size(Y, 1)
    cuferry.internal.fail('badArgument', ...
        '''ExcludeSelf'' is for a set against itself, but X has %d rows and Y has %d.', size(X, 1), size(Y, 1));
end
[sets, finish] = cuferry.internal.samePrecision({X, Y});
run = cuferry.internal.share(run);
if ~isempty(own.Smallest)
    k = min(cuferry.internal.integer('Smallest', own.Smallest, 1), max(size(X, 1) - metric.excludeSelf, 0));
    [D, I] = cuferry.internal.gateway('nearest', sets{:}, k, metric, run);
elseif nargout > 1
    cuferry.internal.fail('badArgument', 'It returns indices only with the option ''Smallest''.');
else
    D = cuferry.internal.gateway('cdist', sets{:}, metric, run);
end
D = finish(D);
end
