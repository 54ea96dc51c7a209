function testSort()
rand('state', 2);
classes = {'double', 'single', 'int8', 'int16', 'int32', 'int64', 'uint8', 'uint16', 'uint32', 'uint64', 'logical'};
shapes = {[1 700], [700 1], [30 7], [4 5 6], [1 1 9], [2 1 3 2 2], [0 3], [1 1]};
directions = {'ascend', 'descend'};
for trial = 0:43
    A = cast(randi([-9 9], shapes{mod(trial, 8) + 1}), classes{mod(trial, 11) + 1});
    if isfloat(A)
        A(A == 1) = NaN;
        A(A == 2) = -0;
    end
    checkSort(A, directions{randi(2)});
    checkSort(A, randi(ndims(A)), directions{randi(2)});
end
special = [2 NaN -Inf -0; NaN -1 0 Inf; 0 -0 NaN 2];
complexes = complex(randi([-2 2], 20, 3), randi([-2 2], 20, 3));
for A = {special, special(:), single(special), complexes, complexes(:).', ['cuferry'; 'sorting'], 5:-1:1, eye(3)}
    checkSort(A{1});
    checkSort(A{1}, 'descend');
    checkSort(A{1}, 2, 'descend');
end
checkSort(randi(255, 3000, 2, 'uint8'), 'descend');
deep = randi([-3 3], [2 3 2 1 2 3 2]);
for dim = 1:ndims(deep)
    checkSort(deep, dim);
    checkSort(complex(deep, deep(end:-1:1, :, :, :, :, :, :)), dim, 'descend');
end
checkSort(reshape([3 1 2 6 5 4], [2, ones(1, 70), 3]), 72);

% Octave's own sort has neither these options nor a dimension beyond the last.
assert(nthargout(2, @cuferry.sort, [2 NaN -Inf NaN -1], 'MissingPlacement', 'first'), [2 4 3 5 1]);
assert(cuferry.sort([1 NaN; NaN 2; 3 5], 'descend', 'missing', 'last'), [3 5; 1 2; NaN NaN]);
assert(cuferry.sort([-2 NaN 1 2 -1], 'ComparisonMethod', 'abs'), [1 -1 2 -2 NaN]);
assert(cuferry.sort(int8([-128 -127 127 0]), 'ComparisonMethod', 'abs'), int8([0 127 -127 -128]));
assert(nthargout(2, @cuferry.sort, [complex(0, NaN), 1 + 1i, 1 - 1i, -5], 'Comparison', 'real'), [4 3 2 1]);
assert(nthargout(1:2, @cuferry.sort, [2 1; 4 3], 7), {[2 1; 4 3], ones(2)});
assert(nthargout(1:2, @cuferry.sort, [2i 1; 4 3], 7), {[2i 1; 4 3], ones(2)});
assert(cuferry.sort(intmax('int64') - int64([0 2 1])), intmax('int64') - int64([2 1 0]));

fractions = sscanf(evalc('cuferry.sort(magic(4) + 1i, ''Progress'', @disp);'), '%f');
assert(issorted(fractions) && isequal(fractions([1 end]), [0; 1]) && any(fractions == 0.5));
% Complex keys take two calls of the library, which share one limit. The pauses are between them.
slowly = @(varargin) cuferry.sort(magic(4) + 1i, 'Progress', @(fraction) pause(0.06 * (fraction == 0.5)), varargin{:});
assertFails('timeLimit', 'time limit of 0.1 s', @() slowly('TimeLimit', 0.1));
setenv('CUFERRY_TIME_LIMIT', '0.1');
assertFails('timeLimit', 'time limit of 0.1 s', slowly);
setenv('CUFERRY_TIME_LIMIT', 'soon');
assertFails('badArgument', 'CUFERRY_TIME_LIMIT', slowly);
setenv('CUFERRY_TIME_LIMIT', '');
assertFails('badType', 'cell', @() cuferry.sort({'b', 'a'}));
assertFails('badType', 'sparse', @() cuferry.sort(speye(2)));
assertFails('badArgument', 'DIM', @() cuferry.sort(1:3, 0));
assertFails('badArgument', 'too many', @() cuferry.sort(1:3, 1, 2));
assertFails('badArgument', 'descend', @() cuferry.sort(1:3, 'up'));
assertFails('badArgument', 'first', @() cuferry.sort(1:3, 'MissingPlacement', 'middle'));
end

function checkSort(A, varargin)
[expected, indices] = sort(A, varargin{:});
[B, I] = cuferry.sort(A, varargin{:});
assert(strcmp(class(B), class(A)) && isequaln(B, expected) && isequal(I, indices), '%s %s', class(A), mat2str(size(A)));
assert(isequaln(cuferry.sort(A, varargin{:}), expected));
assert(~isfloat(A) || ~isreal(A) || isequal(signbit(B(B == 0)), signbit(expected(B == 0))));
end
