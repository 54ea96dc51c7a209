function [metric, pairs] = parseDistance(given)
%PARSEDISTANCE Take the optional distance from before the name-value pairs, and return the library's name for it.
names = {
    'euclidean',        'euclidean'
    'squaredeuclidean', 'sqeuclidean'
    };
metric = 'euclidean';
pairs = given;
if mod(numel(given), 2) == 1
    metric = names{cuferry.internal.choose('distance', given{1}, names(:, 1)'), 2};
    pairs = given(2:end);
end
end
