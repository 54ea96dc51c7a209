function [B, I] = sort(A, varargin)
%SORT Stable sort, with indices.
%   B = CUFERRY.SORT(A) sorts a numeric, logical or character array along its first dimension that is not of length
%   1, as SORT does. Equal elements keep their order in both directions.
%
%   B = CUFERRY.SORT(A, DIM) sorts along that dimension.
%
%   B = CUFERRY.SORT(..., DIRECTION) takes 'ascend' (default) or 'descend'.
%
%   [B, I] = CUFERRY.SORT(...) also returns the indices along that dimension; for a vector, B is A(I).
%
%   B = CUFERRY.SORT(..., NAME, VALUE) takes the options of CUFERRY.OPTIONS, and:
%
%   'MissingPlacement'  Where NaNs go: 'first', 'last', or 'auto' (default), which is first only for 'descend'.
%   'ComparisonMethod'  'real' (then by imaginary part), 'abs' (then by angle), or 'auto' (default), which is 'abs'
%                       only for complex A.
%
%   Example:
%      [B, I] = cuferry.sort([4 9 4 9], 'descend')
%
%   See also CUFERRY.OPTIONS, CUFERRY.LASTREPORT.
if nargin < 1
    cuferry.internal.fail('badArgument', 'It needs an array A.');
end
if ~ischar(A)
    cuferry.internal.requireNumbers('A', A);
end
[dim, how, run] = parse(A, varargin);
A = full(A);
shape = size(A);
asNumbers = A;
if ischar(A) || islogical(A)
    asNumbers = uint16(A);
end
keys = keysOf(asNumbers, how.byMagnitude);
along = {dim, how.descending, how.nanFirst};

if isempty(A)
    B = A;
    I = zeros(shape);
elseif ~isscalar(keys)
    positions = orderByKeys(keys, along, run);
    B = A(positions);
    if nargout > 1
        subscripts = cell(1, dim + 1);
        [subscripts{:}] = ind2sub(shape, positions);
        I = subscripts{dim};
    end
elseif nargout > 1
    [B, I] = cuferry.internal.gateway('sort', keys{1}, along{:}, cuferry.internal.share(run), true);
else
    B = cuferry.internal.gateway('sort', keys{1}, along{:}, cuferry.internal.share(run), false);
end
B = reshape(cast(B, class(A)), shape);
if nargout > 1
    I = reshape(I, shape);
end
end

function [dim, how, run] = parse(A, given)
[numbers, rest] = cuferry.internal.takeNumbers(given, 1);
if isempty(numbers)
    dim = max([find(size(A) ~= 1, 1), 1]);
else
    dim = min(cuferry.internal.integer('DIM', numbers{1}, 1), ndims(A) + 1);
end
[direction, pairs] = cuferry.internal.takeChoice('direction', rest, {'ascend', 'descend'});
[run, own] = cuferry.internal.parseOptions(pairs, struct('MissingPlacement', 'auto', 'ComparisonMethod', 'auto'));
how.descending = strcmp(direction, 'descend');
nanFirst = [how.descending, true, false];
how.nanFirst = nanFirst(cuferry.internal.choose('MissingPlacement', own.MissingPlacement, {'auto', 'first', 'last'}));
byAbs = [~isreal(A), false, true];
how.byMagnitude = byAbs(cuferry.internal.choose('ComparisonMethod', own.ComparisonMethod, {'auto', 'real', 'abs'}));
end

function keys = keysOf(A, byMagnitude)
% Real arrays by which to compare, the deciding one last.
if ~isreal(A)
    if byMagnitude
        keys = {angle(A), abs(A)};
        keys{1}(keys{1} == -pi) = pi;
    else
        keys = {imag(A), real(A)};
    end
    keys{1}(isnan(A)) = NaN;
    keys{2}(isnan(A)) = NaN;
elseif ~byMagnitude
    keys = {A};
elseif isinteger(A)
    keys = {uint8(A < 0), uint64(abs(A)) + uint64(A < -intmax(class(A)))};  % abs saturates
else
    keys = {uint8(A < 0), abs(A)};
end
end

function positions = orderByKeys(keys, along, run)
% Sorts the elements' positions by each key in turn. Stability keeps the earlier orders among ties.
positions = 1:numel(keys{1});
for k = 1:numel(keys)
    positions = cuferry.internal.gateway('sort_values', reshape(keys{k}(positions), size(keys{k})), along{:}, ...
        cuferry.internal.share(run, k, numel(keys)), positions);
end
end
