function [metric, run, own] = parseDistance(given, sets, own)
%PARSEDISTANCE Read an optional distance, its optional parameter, and name-value pairs, for a cell of sets of one width.
%   METRIC is a struct for the gateway. RUN and OWN are as for parseOptions.
renamed = {
    'squaredeuclidean',     'sqeuclidean'
    'chebychev',            'chebyshev'
    'jaccard',              'valuejaccard'
    'fasteuclidean',        'euclidean'
    'fastsquaredeuclidean', 'sqeuclidean'
    'fastseuclidean',       'seuclidean'
    };
same = {'euclidean', 'seuclidean', 'mahalanobis', 'cityblock', 'minkowski', 'cosine', 'correlation', 'spearman', ...
    'hamming', 'braycurtis', 'canberra', 'jensenshannon', 'dice', 'rogerstanimoto', 'russellrao', 'sokalsneath', ...
    'yule'};
% These take no abbreviation from the others: 'ha' is hamming, 'ma' mahalanobis, and 'L' the option LaunchBudget.
yielding = {'dot', 'haversine', 'manhattan', 'l1', 'l2', 'tanimoto'};
known = [same, renamed(:, 1)', yielding];
inLibrary = [same, renamed(:, 2)', yielding];
columns = size(sets{1}, 2);

metric = struct('name', 'euclidean', 'p', [], 'w', [], 'scale', [], 'covariance', [], 'excludeSelf', false);
if mod(numel(given), 2) == 1 || (~isempty(given) && isDistance(given{1}, known, yielding))
    index = cuferry.internal.choose('distance', given{1}, known, yielding);
    metric.name = inLibrary{index};
    given = given(2:end);
    if mod(numel(given), 2) == 1 && ~ischar(given{1}) && ~isstring(given{1})
        metric = withParameter(metric, known{index}, given{1}, columns);
        given = given(2:end);
    end
end
own.Weights = [];
own.Packed = false;
own.CacheSize = 'maximal';
[run, own] = cuferry.internal.parseOptions(given, own);
checkCacheSize(own.CacheSize);
if ~isempty(own.Weights)
    metric.w = forEachColumn('Weights', own.Weights, columns);
end
metric.packed = cuferry.internal.trueOrFalse('Packed', own.Packed);
if metric.packed && ~all(cellfun('isclass', sets, 'uint8'))  % the library would take logicals for bytes
    cuferry.internal.fail('badType', 'Packed rows must be uint8, with 8 columns in each byte.');
end
if metric.packed && strcmp(metric.name, 'valuejaccard')  % bits differ only where just one is set
    metric.name = 'jaccard';
end
end

function answer = isDistance(value, known, yielding)
answer = cuferry.internal.begins(value, setdiff(known, yielding)) || ...
    (cuferry.internal.begins(value, yielding) && ~cuferry.internal.begins(value, cuferry.options()));
end

function checkCacheSize(value)
% MATLAB's fast distances keep a Gram matrix of that many megabytes. The exact ones here need none.
isSize = isnumeric(value) && isreal(value) && isscalar(value) && value > 0;
if ~isSize && ~cuferry.internal.begins(value, {'maximal'})
    cuferry.internal.fail('badArgument', 'CacheSize must be a positive number of megabytes, or ''maximal''.');
end
end

function metric = withParameter(metric, distance, value, columns)
if isempty(value)
    return
end
switch metric.name
    case 'seuclidean'
        metric.scale = forEachColumn('The scale', value, columns);
    case 'mahalanobis'
        metric.covariance = double(cuferry.internal.realMatrix('The covariance', value));
        if ~isequal(size(value), [columns columns])
            cuferry.internal.fail('badArgument', 'The covariance must be %d-by-%d.', columns, columns);
        end
    case 'minkowski'
        metric.p = double(cuferry.internal.realMatrix('The exponent', value));
        if ~isscalar(value) || ~(value > 0)
            cuferry.internal.fail('badArgument', 'The exponent must be one positive number.');
        end
    otherwise
        cuferry.internal.fail('badArgument', 'The distance ''%s'' takes no parameter.', distance);
end
end

function value = forEachColumn(name, value, columns)
value = double(cuferry.internal.realMatrix(name, value));
if ~isvector(value) || numel(value) ~= columns
    cuferry.internal.fail('badArgument', '%s must be a vector of %d values, one for each column.', name, columns);
end
end
